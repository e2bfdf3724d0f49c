"""What a language model needs in order to play: the rules as a prompt, and the live scene."""

from typing import Any

from grovegym.errors import InputError
from grovegym.game import Game
from grovegym.levels.batch import VariedBatch
from grovegym.render.text_view import in_brief, listed, text_of, text_view_of

_MOST_COMMANDS = 200


def rules_prompt(env: Any, index: int = 0) -> str:
    """The aim, the rules in force, how to read the scene, and the actions, in plain English.

    Where an episode has its own level or rules, call it after the reset.

    Args:
        env: One env or a native vector env. It may be wrapped.
        index: Which env of a vector env.
    """
    batch = _batch_of(env, index)
    if not batch.started:
        batch, index = VariedBatch(batch.variety, 1), 0
        batch.seed(0, batch.everyone())
        batch.reset(batch.everyone())
    game, sticky = batch.game_of(index), batch.spec.options.sticky
    view = text_view_of(game)
    lines = [
        f"You are playing {game.title}. On each turn you are shown the scene as text.",
        "",
        *(view.briefing(batch.world(index)) or _rules_as_described(game)),
        *(
            [f"On {sticky:.0%} of turns, your action is replaced by the one before."]
            if sticky
            else []
        ),
        "",
        f"Reply with one action, and nothing else: {listed(view.commands(), _MOST_COMMANDS, ', ')}",
    ]
    return "\n".join(lines) + "\n"


def scene_text(env: Any, index: int = 0) -> str:
    """What `render_mode="ansi"` shows, whatever the env's own mode.

    Args:
        env: One env or a native vector env. It may be wrapped.
        index: Which env of a vector env.
    """
    return text_of(_batch_of(env, index), index)


def _batch_of(env: Any, index: int) -> VariedBatch:
    inner = getattr(env, "unwrapped", env)
    if not isinstance(batch := getattr(inner, "batch", None), VariedBatch):
        raise InputError(
            f"expected a grovegym env or native vector env, not {type(inner).__name__}"
        )
    if index not in range(batch.size):
        raise InputError(f"index: expected 0 to {batch.size - 1}, got {index!r}")
    return batch


def _rules_as_described(game: Game[Any]) -> list[str]:
    values, fields = game.rules.model_dump(mode="json"), type(game.rules).model_fields
    seconds = in_brief(game.frame_skip / game.ticks_per_second)
    return [
        f"Win, with as high a score as you can. A turn lasts {seconds} s. The rules are:",
        *(
            f"- {key} = {in_brief(values[key])}. {field.description or ''}".rstrip()
            for key, field in fields.items()
        ),
    ]
