"""What a bot meant by its latest command, in a few short lines for the overlay."""

import textwrap
from collections.abc import Sequence
from typing import Any

from numpy.typing import NDArray

from grovegym.games.grove_guard.game import GroveGuard
from grovegym.games.grove_guard.rules.values import TARGETING_NAMES
from grovegym.games.grove_guard.state import NONE, START
from grovegym_agents.games.grove_guard.bots.mind import Idea
from grovegym_agents.games.grove_guard.bots.shopping import AFFORDABLE, BEST, RUNNER_UP

WIDTH, LINES = 32, 4  # that the overlay has room for


def wrapped(text: str, lines: int = LINES) -> str:
    return "\n".join(textwrap.wrap(text, WIDTH, max_lines=lines, placeholder="…"))


def of_rehearsal(strategy: str, lives: int, own_lives: int) -> str:
    """For a bot that chose one whole game over another."""
    chosen = wrapped(f"Chose: a variation of {strategy} (keeps {lives})", LINES - 1)
    return f"{chosen}\nOver: own ideas ({f'keep {own_lives}' if own_lives else 'lose'})"


def of_purchase(game: GroveGuard, actions: Sequence[int], thoughts: NDArray[Any]) -> str:
    """`thoughts` has the ideas that it held at each of these actions."""
    steps = (n for n in reversed(range(len(actions))) if game.action_names[actions[n]] != "wait")
    if (step := next(steps, len(thoughts))) >= len(thoughts):
        return ""
    has_bought = step > 0 and game.action_names[actions[step - 1]] not in ("start", "wait")
    if actions[step] == START and thoughts[step, BEST].value <= 0 and has_bought:
        step -= 1  # with no gold left it weighed nothing, so its last purchase stays on show
    best, *others = (thoughts[step, index] for index in (BEST, AFFORDABLE, RUNNER_UP))
    if best.value <= 0:
        return "Buys nothing" if actions[step] == START else "Buys without weighing"
    if actions[step] != START:
        chosen = others.pop(0)
        lines = [_idea(game, "Chose", chosen)]
        if best.value > chosen.value:
            lines.append(_idea(game, "Too dear", best))
    else:
        lines = [_idea(game, "Saves for", best)]
    lines += [_idea(game, "Over", each) for each in others if each.value > 0]
    return "\n".join(lines)


def _idea(game: GroveGuard, label: str, idea: Idea) -> str:
    name = list(game.rules.towers)[idea.kind]
    y, x = divmod(int(idea.place), game.rules.width)
    if idea.targeting != NONE:
        name = f"aim {TARGETING_NAMES[idea.targeting]}"
    elif idea.sells != NONE:
        name = f"sell, {name}"
    level = min(idea.level, len(game.rules.levels(list(game.rules.towers)[idea.kind])))
    end = f"{f' L{level}' if level > 1 and idea.targeting == NONE else ''} ({x}, {y})"
    room = WIDTH - len(f"{label}: {end}")
    return f"{label}: {name if len(name) <= room else name[: room - 1] + '…'}{end}"
