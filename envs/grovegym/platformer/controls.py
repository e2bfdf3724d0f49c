"""The platformers' actions."""

from grovegym.engine.jit import inlined

ACTION_NAMES = ["none", "left", "right", "jump", "left+jump", "right+jump"]
NONE, LEFT, RIGHT, JUMP = range(4)  # add JUMP to one of the others to hold both
CLIMBING_NAMES = ["up", "down"]  # only in extended Leaf Leap
UP, DOWN = 6, 7


@inlined
def direction_of(action: int) -> int:
    """-1 left, 0 neither, 1 right."""
    key = action - JUMP * (action >= JUMP)
    return int(key == RIGHT) - int(key == LEFT)


@inlined
def holds_jump(action: int) -> bool:
    return (action >= JUMP) & (action < UP)
