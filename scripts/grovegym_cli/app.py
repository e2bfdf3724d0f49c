"""Assembles the commands."""

import importlib
import pkgutil
from importlib.metadata import version
from types import ModuleType
from typing import Annotated

import typer

from grovegym_cli import commands
from grovegym_cli.parsing import CarefulCommand


def _group(package: ModuleType) -> typer.Typer:
    """Each module in `package` is a command of that name, and each package a group of them."""
    group = typer.Typer(
        help=package.__doc__,
        no_args_is_help=True,
        rich_markup_mode=None,
        pretty_exceptions_enable=False,
    )
    for _, name, is_package in pkgutil.iter_modules(package.__path__):
        module = importlib.import_module(f"{package.__name__}.{name}")
        if is_package:
            group.add_typer(_group(module), name=name)
        else:
            parser = getattr(module.command, "parser", CarefulCommand)
            group.command(name, cls=parser)(module.command)
    return group


app = _group(commands)


def _print_version(wanted: bool) -> None:
    if wanted:
        from grovegym.engine.compiler.choice import describe_way  # slow to import

        print(f"grovegym {version('grovegym')}", describe_way(), sep="\n")
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[
        bool,
        typer.Option(
            "--version",
            callback=_print_version,
            is_eager=True,
            help="Print the version, and how Numba is used.",
        ),
    ] = False,
) -> None:
    pass
