"""``nplsa state``."""

import json

import click

from service.cli.options import common
from service.cli.options.base import option

FILE_TYPE = click.Path(dir_okay=False)
replace_option = option("--replace", is_flag=True, help="Write over what is there.")


@click.group()
def state() -> None:
    """Inspect, back up, restore and copy checkpoints. Reading is safe while a service runs."""


@state.command()
@click.argument("location", envvar="NPLSA_STATE", metavar="PLACE")
def inspect(location: str) -> None:
    """Check the checkpoint in a store or a file, and describe it."""
    from state import backup

    print(json.dumps(backup.describe_checkpoint(backup.read_checkpoint(location)), indent=2))


@state.command()
@click.argument("store", type=common.STORE_TYPE)
@click.argument("file", type=FILE_TYPE)
@replace_option
def backup(store: str, file: str, replace: bool) -> None:
    """Write a STORE's checkpoint to a FILE."""
    _copy_checkpoint(store, file, replace)


@state.command()
@click.argument("file", type=FILE_TYPE)
@click.argument("store", type=common.STORE_TYPE)
@replace_option
def restore(file: str, store: str, replace: bool) -> None:
    """Make a FILE the latest checkpoint of a STORE."""
    _copy_checkpoint(file, store, replace)


@state.command()
@click.argument("source", type=common.STORE_TYPE)
@click.argument("target", type=common.STORE_TYPE)
@replace_option
@option("--forget-sources", is_flag=True, help="Keep the topics, to go on with other sources.")
def copy(source: str, target: str, replace: bool, forget_sources: bool) -> None:
    """Copy the checkpoint from one store to another."""
    _copy_checkpoint(source, target, replace, forget_sources)


def _copy_checkpoint(source: str, target: str, replace: bool, forget_sources: bool = False) -> None:
    from state import backup

    saved = backup.read_checkpoint(source)
    backup.write_checkpoint(
        backup.clear_positions(saved) if forget_sources else saved, target, replace
    )
