"""Upgrades of a checkpoint's arrays from each format version to the next."""

from collections.abc import Callable

from nplsa.jit.types import Array
from nplsa.serialization.model_migration import migrate_model
from nplsa.serialization.schema import encode_model
from nplsa.serialization.tracking_migration import migrate_tracking

Migration = Callable[[dict[str, Array]], dict[str, Array]]


def migrate_format_1(arrays: dict[str, Array]) -> dict[str, Array]:
    return arrays | encode_model(migrate_model(arrays)) | migrate_tracking(arrays)


MIGRATIONS: dict[int, Migration] = {1: migrate_format_1}
"""``MIGRATIONS[n]`` converts the arrays of format ``n``, by stored name, to format ``n + 1``."""


def migrate_arrays(
    arrays: dict[str, Array], stored_version: int, target_version: int
) -> dict[str, Array]:
    """Apply the migrations from ``stored_version`` to ``target_version`` in order."""
    for version in range(stored_version, target_version):
        arrays = MIGRATIONS[version](arrays)
    return arrays
