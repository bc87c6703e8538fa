"""Helpers that define options, each with its ``NPLSA_*`` environment variable."""

from collections.abc import Callable
from typing import Any

import click

Decorator = Callable[[Callable[..., Any]], Callable[..., Any]]
FILE_TYPE = click.Path(exists=True, dir_okay=False)


def option(name: str, *aliases: str, **attributes: Any) -> Decorator:
    variable = "NPLSA_" + name.removeprefix("--").replace("-", "_").upper()
    return click.option(name, *aliases, envvar=variable, show_default=True, **attributes)


def list_option(name: str, help_text: str) -> Decorator:
    """Return an option that can be repeated, and whose values can be separated by commas."""

    def split(_context: click.Context, _option: click.Parameter, values: tuple[str, ...]) -> Any:
        return tuple(item.strip() for value in values for item in value.split(",") if item.strip())

    return option(name, multiple=True, callback=split, metavar="A,B", help=help_text)


def pop_fields(values: dict[str, Any], settings_type: type, pattern: str = "{}") -> dict[str, Any]:
    """Remove and return the option values that are fields of ``settings_type``.

    ``pattern`` maps a field name to its option name, as in ``"kafka_{}"``.
    """
    option_names = {name: pattern.format(name) for name in settings_type.__annotations__}
    return {name: values.pop(key) for name, key in option_names.items() if key in values}


def combine_options(*decorators: Decorator) -> Decorator:
    def decorate(command: Callable[..., Any]) -> Callable[..., Any]:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return decorate


class ParsedType(click.ParamType):  # type: ignore[type-arg]
    """A value parsed by a function. Errors do not quote the value, which may be a secret."""

    def __init__(self, name: str, parse: Callable[[str], Any]) -> None:
        self.name = name
        self._parse = parse

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        try:
            return self._parse(value) if isinstance(value, str) else value
        except ValueError as error:
            self.fail(str(error), param, ctx)
