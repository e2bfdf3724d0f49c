"""What every command's arguments go through."""

import inspect
from collections import Counter
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

from typer.core import TyperCommand

from grovegym.errors import InputError
from grovegym.files import user_path

Command = Callable[..., None]


class CarefulCommand(TyperCommand):
    """It refuses an option that is given twice, where Typer would drop the first value."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if not ctx.resilient_parsing:
            given = Counter(self.make_parser(ctx).parse_args(args=list(args))[2])
            for option, count in given.items():
                is_plain_switch = getattr(option, "is_flag", False) and not option.secondary_opts
                if count > 1 and not (option.multiple or is_plain_switch):
                    names = " or ".join([*option.opts, *option.secondary_opts])
                    raise InputError(f"{names} is given {count} times, and takes one value")
        return super().parse_args(ctx, args)

    def invoke(self, ctx: Any) -> Any:
        """A shell leaves the `~` of `--record=~/r` as it is."""
        for name, value in ctx.params.items():
            if isinstance(value, Path):
                ctx.params[name] = user_path(value)
        return super().invoke(ctx)


def set_parameters(command: Command, parameters: Iterable[inspect.Parameter]) -> None:
    """Typer makes a command's options from its signature."""
    named = [parameter.replace(kind=parameter.KEYWORD_ONLY) for parameter in parameters]
    command.__signature__ = inspect.Signature(named)  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in named}


def once_each(flag: str, pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    """The keys and values of a repeated KEY=VALUE flag."""
    values: dict[str, Any] = {}
    for key, value in pairs:
        if key in values:
            raise InputError(f"{flag}: {key} is given twice")
        values[key] = value
    return values
