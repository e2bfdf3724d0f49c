"""Gives a command the flags of the game that it names, made from that game's options."""

import inspect
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any, ClassVar

import typer

from grovegym import registry
from grovegym.errors import InputError
from grovegym_cli.parsing import CarefulCommand, set_parameters

if TYPE_CHECKING:
    from grovegym.options import Options
    from grovegym.spec.flags import TypedOption

PREFIX = "env_option_"  # of the parameters that these flags fill


class GameCommand(CarefulCommand):
    """A game is imported only once it is named, so that `grovegym --help` stays quick."""

    fixed_game: ClassVar[str | None] = None

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        from grovegym.options import Options

        own = self.params
        self.params = [*own, *self._flags_of(Options)]
        loose = list(self._loose_words(args))
        name = self.fixed_game or next(filter(_names_a_game, loose), None)
        if name:
            game = registry.find(name).load()
            self.params = own
            self.params = [*own, *self._flags_of(game.options_model)]
            self._refuse_other_games_flags(game.title, loose)
        elif loose and not (loose[0].startswith("-") or ctx.resilient_parsing):
            registry.find(loose[0])  # a mistyped game, and not its flags, is the fault
        else:
            self.epilog = "Each game has more options. Name a game before --help to see them."
        return super().parse_args(ctx, args)

    def _names(self) -> dict[str, Any]:
        return {name: each for each in self.params for name in [*each.opts, *each.secondary_opts]}

    def _loose_words(self, args: list[str]) -> Iterator[str]:
        """The arguments that are neither a known flag nor its value."""
        words = iter(args)
        flags = {name: each for name, each in self._names().items() if name.startswith("-")}
        for word in words:
            if word.partition("=")[0] not in flags:
                yield word
            elif "=" not in word and not flags[word].is_flag:
                next(words, None)

    def _flags_of(self, model: "type[Options]") -> list[Any]:
        """An option whose flag the command has taken is left to --option."""
        from grovegym.spec.flags import typed_options

        taken = {*self._names(), "--help"}
        free = [each for each in typed_options(model).values() if each.flag.name not in taken]

        def holder(**_: Any) -> None: ...

        set_parameters(holder, map(_parameter, free))
        app = typer.Typer(add_completion=False, rich_markup_mode=None)
        app.command()(holder)
        return typer.main.get_command(app).params

    def _refuse_other_games_flags(self, title: str, words: list[str]) -> None:
        from grovegym.spec.flags import typed_options

        flags = {word.partition("=")[0] for word in words if word.startswith("--")}
        if unknown := flags - {*self._names(), "--help"}:
            for entry in registry.GAMES.values():
                for option in typed_options(entry.load().options_model).values():
                    if option.flag.name in unknown:
                        raise InputError(f"{option.flag.name}: {title} has no such option")


def _names_a_game(word: str) -> bool:
    entries = [*registry.GAMES.values(), *registry.EARLIER_IDS.values()]
    return any(word.lower() in (entry.name, entry.env_id.lower()) for entry in entries)


def _parameter(option: "TypedOption") -> inspect.Parameter:
    flag, text = option.flag, option.field.description
    kind: Any = bool if option.is_switch else list[str] if flag.repeats else str
    if option.is_switch:
        declared = typer.Option(f"{flag.name}/--no-{flag.name[2:]}", help=text, show_default=False)
    else:
        declared = typer.Option(flag.name, metavar=flag.metavar, help=text, show_default=False)
    return inspect.Parameter(
        PREFIX + option.key,
        inspect.Parameter.KEYWORD_ONLY,
        default=None,
        annotation=Annotated[kind | None, declared],
    )
