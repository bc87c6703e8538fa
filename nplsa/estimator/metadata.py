"""What a saved estimator adds to the state in its checkpoint."""

from collections.abc import Collection, Mapping
from typing import Any

import msgspec
import numpy as np

BIT_GENERATORS = ("MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64")


class Metadata(msgspec.Struct):
    """The stored names are part of the format. A service's checkpoint has no parameters."""

    learned_count: int = msgspec.field(name="learned", default=0)
    skipped_counts: dict[str, int] = msgspec.field(name="skipped", default_factory=dict)
    parameters: dict[str, Any] = msgspec.field(name="parameters", default_factory=dict)
    stop_words: list[str] = msgspec.field(name="stop_words", default_factory=list)
    """A service that resumes from the checkpoint compares them with its options."""
    column_count: int | None = msgspec.field(name="columns", default=None)
    feature_names: list[str] | None = msgspec.field(name="feature_names", default=None)
    topic_ids: list[int] | None = msgspec.field(name="topic_ids", default=None)
    """In the order of the columns of ``transform``."""
    transform_output: str | None = msgspec.field(name="transform_output", default=None)
    """The argument of ``set_output``."""


def encode_parameters(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Return the estimator's parameters as JSON values."""
    encoded = {name: _to_builtins(value) for name, value in parameters.items()}
    random_state = parameters["random_state"]
    if isinstance(random_state, np.random.RandomState):
        encoded["random_state"] = _to_builtins(random_state.get_state(legacy=False))
    elif isinstance(random_state, np.random.Generator):
        encoded["random_state"] = _to_builtins(random_state.bit_generator.state)
    return encoded


def decode_parameters(encoded: Mapping[str, Any]) -> dict[str, Any]:
    state = encoded.get("random_state")
    if not isinstance(state, dict):
        return dict(encoded)
    if state["bit_generator"] not in BIT_GENERATORS:
        raise ValueError(f"unknown bit generator in random_state: {state['bit_generator']!r}")
    bit_generator = getattr(np.random, state["bit_generator"])()
    if "gauss" not in state:
        bit_generator.state = state
        return {**encoded, "random_state": np.random.Generator(bit_generator)}
    random_state = np.random.RandomState(bit_generator)
    random_state.set_state(state)
    return {**encoded, "random_state": random_state}


def _to_builtins(value: Any) -> Any:
    if isinstance(value, np.generic | np.ndarray):
        return value.tolist()
    if isinstance(value, Mapping):
        return {str(key): _to_builtins(item) for key, item in value.items()}
    if isinstance(value, Collection) and not isinstance(value, str):
        return list(map(_to_builtins, value))
    return str(value) if hasattr(value, "__fspath__") else value
