"""The six platformer actions."""

from grovegym.engine.jit import inlined

ACTION_NAMES = ["none", "left", "right", "jump", "left+jump", "right+jump"]
NONE, LEFT, RIGHT, JUMP = range(4)  # add JUMP to one of the others to hold both


@inlined
def direction_of(action: int) -> int:
    """-1 left, 0 neither, 1 right."""
    key = action - JUMP * holds_jump(action)
    return int(key == RIGHT) - int(key == LEFT)


@inlined
def holds_jump(action: int) -> bool:
    return action >= JUMP
