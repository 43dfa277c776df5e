"""A command's flags, made from the declarations of its options."""

from collections.abc import Callable
from inspect import Parameter, Signature, signature
from typing import Annotated, Any, get_args, get_origin

import typer

from keepaway.api.options import COMMANDS, OPTIONS, Command
from keepaway.core.options import option_of


def with_options(function: Callable[..., None]) -> Callable[..., None]:
    """Have Typer pass the options of the command of this name to the function's `**options`."""
    command = COMMANDS[function.__name__]
    *arguments, _ = signature(function).parameters.values()
    flags = [_flag(name, command) for name in command.options]
    function.__signature__ = Signature([*arguments, *flags])  # type: ignore[attr-defined]
    return function


def _flag(name: str, command: Command) -> Parameter:
    """One that is not given stays None, and so is left to the API."""
    field = OPTIONS[name]
    option, kind = option_of(field), _plain_type(field.annotation)
    default = command.described.get(name) or command.defaults.get(name) or option.default
    if default is None and kind is not bool and field.default is not None:
        default = f"{field.default:g}" if kind is float else field.default
    details = typer.Option(
        *filter(None, [option.alias, f"--{name.replace('_', '-')}"]),
        metavar=option.metavar,
        help=option.help if default is None else f"{option.help} [{default}]",
        show_default=False,
    )
    annotation: Any = Annotated[kind | None, details]
    return Parameter(name, Parameter.KEYWORD_ONLY, default=None, annotation=annotation)


def _plain_type(annotation: Any) -> type:
    """What Typer should make of the word. The option's own checks come later."""
    if annotation in (bool, int, float):
        return annotation  # type: ignore[no-any-return]
    if get_origin(annotation) is dict:
        return list[str]
    return _plain_type(inner[0]) if (inner := get_args(annotation)) else str
