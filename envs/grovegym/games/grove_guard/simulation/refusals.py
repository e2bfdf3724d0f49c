"""Why a command is refused: the codes that kernels give, and their words."""

from collections.abc import Sequence

(
    WAVE_IN_PROGRESS,
    BARRED,
    NOT_A_CORNER,
    ON_THE_PATH,
    ON_A_ROCK,
    CELL_TAKEN,
    NO_TOWER,
    AT_MAX_LEVEL,
    SAME_TARGETING,
    ENEMY_IN_THE_WAY,
    SEALS_THE_EXIT,
    TRAPS_AN_ENEMY,
    ONLY_A_BRANCH,
    TOO_LOW_TO_BRANCH,
    NOT_A_PLOT,
    TOO_DEAR,  # plus the index of the tower stats that the gold would buy
) = range(1, 17)

_REASONS = (
    "",
    "a wave is already in progress",
    "this player is barred from that command",
    "this player may build only in the corners",
    "towers go on grass, and that cell is on the path",
    "that cell is blocked by a rock",
    "that cell already has a tower",
    "there is no tower on that cell",
    "that tower is at its max level",
    "that tower already targets that way",
    "an enemy is standing there",
    "a tower there would seal the exit",
    "a tower there would trap an enemy",
    "that kind of tower is not built on grass",
    "that tower must reach its top level before it can branch",
    "towers go on plots, and that cell is not one",
)


def refusal_texts(prices: dict[str, Sequence[int]]) -> tuple[str, ...]:
    """`prices` has each kind of tower's price at each level, and as many levels for each."""
    too_dear = [
        f"not enough gold: {name if level == 1 else f'level {level} {name}'} costs {price} gold"
        for name, levels in prices.items()
        for level, price in enumerate(levels, 1)
    ]
    return *_REASONS, *too_dear
