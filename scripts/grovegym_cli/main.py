"""Assembles the commands, and turns a user's mistake into one line and exit status 2."""

import importlib
import logging
import pkgutil
import sys
from importlib.metadata import version
from types import ModuleType
from typing import Annotated

import typer

from grovegym.errors import InputError, MissingExtraError
from grovegym_cli import commands

BAD_INPUT = 2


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
            group.command(name)(module.command)
    return group


app = _group(commands)


def _print_version(wanted: bool) -> None:
    if wanted:
        print(f"grovegym {version('grovegym')}")
        raise typer.Exit


@app.callback()
def _root(
    _: Annotated[
        bool,
        typer.Option(
            "--version", callback=_print_version, is_eager=True, help="Print the version."
        ),
    ] = False,
) -> None:
    pass


def main(arguments: list[str] | None = None) -> None:
    log, notices = logging.getLogger("grovegym"), logging.StreamHandler()
    log.setLevel(logging.INFO)
    log.addHandler(notices)
    try:
        app(arguments, prog_name="grovegym")
    except (InputError, MissingExtraError) as error:
        print("Error:", *str(error).splitlines(), file=sys.stderr)
        sys.exit(BAD_INPUT)
    finally:
        log.removeHandler(notices)
