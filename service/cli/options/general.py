"""The options of every command: ``--config``, ``--log-level`` and ``--log-format``."""

import difflib
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import click
from click.core import ParameterSource

from service.cli import logs
from service.cli.options.base import combine_options, option


def add_general_options(root: click.Group) -> None:
    """Add the options to ``root`` and all its commands, so that they work in either position."""
    add_options = combine_options(
        option(
            "--config",
            type=click.Path(exists=True, dir_okay=False, path_type=Path),
            is_eager=True,
            expose_value=False,
            callback=_apply_config,
            help="Read options from this TOML file.",
        ),
        _make_log_option("--log-level", logs.LOG_LEVELS, "info", logs.set_log_level),
        _make_log_option("--log-format", logs.LOG_FORMATS, "text", logs.set_log_format),
    )
    for command in _walk_commands(root):
        add_options(command)


def _make_log_option(
    name: str, choices: tuple[str, ...], default: str, apply: Callable[[str], None]
) -> Any:
    def callback(context: click.Context, parameter: click.Parameter, value: str) -> None:
        apply(_prefer_command_line(context, parameter, value))

    return option(
        name,
        type=click.Choice(choices, case_sensitive=False),
        default=default,
        expose_value=False,
        callback=callback,
    )


def _prefer_command_line(context: click.Context, parameter: click.Parameter, value: Any) -> Any:
    """Return ``value``, unless the option was given only before the command's name."""
    key = f"{__name__}.{parameter.name}"
    if context.get_parameter_source(str(parameter.name)) is ParameterSource.COMMANDLINE:
        context.meta[key] = value
    return context.meta.get(key, value)


def _apply_config(context: click.Context, parameter: click.Parameter, path: Path | None) -> None:
    """Make the file's values the command's defaults, which click ranks below the environment."""
    path = _prefer_command_line(context, parameter, path)
    if path is None or isinstance(context.command, click.Group):
        return
    config = _read_config(path, context.find_root().command)
    context.default_map = {
        str(target.name): _convert_value(key, config[key], target)
        for target in context.command.params
        for key in _get_keys(target)
        if key in config
    }


def _read_config(path: Path, root: click.Command) -> dict[str, Any]:
    """Return the file's values by option name. The options of other commands are valid too."""
    try:
        document = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise click.BadParameter(f"cannot read {path} as TOML: {error}") from error
    config = {key.replace("_", "-"): value for key, value in document.items()}
    known_keys = {
        key
        for command in _walk_commands(root)
        for parameter in command.params
        for key in _get_keys(parameter)
    } - {"config", "help", "version"}
    for key in config:
        if key not in known_keys:
            similar = difflib.get_close_matches(key, known_keys, n=1)
            hint = f"; did you mean {similar[0]!r}?" if similar else ""
            raise click.BadParameter(f"{path} has the unknown option {key!r}{hint}")
    return config


def _convert_value(key: str, value: Any, parameter: click.Parameter) -> Any:
    """Return ``value`` as command line text, so that it is validated in the same way."""
    accepts_many = parameter.multiple or parameter.nargs == -1
    if isinstance(value, dict) and accepts_many:
        return list(_flatten_table(value))
    if isinstance(value, list) and accepts_many:
        return [_format_scalar(item) for item in value]
    if isinstance(value, list | dict):
        raise click.BadParameter(f"the option {key!r} takes a single value")
    return [_format_scalar(value)] if accepts_many else _format_scalar(value)


def _flatten_table(table: dict[str, Any], prefix: str = "") -> Iterator[str]:
    """Yield ``KEY=VALUE`` for each entry. TOML parses a dotted key as nested tables."""
    for key, value in table.items():
        if isinstance(value, dict):
            yield from _flatten_table(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}={_format_scalar(value)}"


def _format_scalar(value: object) -> str:
    return str(value).lower() if isinstance(value, bool) else str(value)


def _get_keys(parameter: click.Parameter) -> list[str]:
    return [name.removeprefix("--").replace("_", "-") for name in parameter.opts]


def _walk_commands(command: click.Command) -> Iterator[click.Command]:
    yield command
    if isinstance(command, click.Group):
        for subcommand in command.commands.values():
            yield from _walk_commands(subcommand)
