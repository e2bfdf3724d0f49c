"""What a bot meant by each of its moves, for the overlay."""

from collections.abc import Callable

from grovegym.engine.jit import kernel
from grovegym.engine.records import Record
from grovegym.platformer.controls import DOWN, LEFT, NONE, RIGHT, UP
from grovegym.platformer.terrain import cell_of
from grovegym_agents.platformer.bots.bot import RUNS_ON, Candidate, Memory, copy_candidate
from grovegym_agents.platformer.bots.moves import HURT, NEVER, WON, Move, copy_move

_STEADY = {NONE: "Waits", LEFT: "Goes left", RIGHT: "Goes right", UP: "Climbs", DOWN: "Goes down"}


class Note(Record):
    is_made: bool  # whether a move begins on this step
    meant: Candidate
    move: Move  # as the hands made it
    run_up: int


@kernel
def take_note(memory: Memory, note: Note) -> None:
    copy_candidate(memory.best, note.meant)
    copy_move(memory.move, note.move)
    note.is_made, note.run_up = True, memory.run_up


def described(
    note: Note, step_ms: float, in_editor: Callable[[tuple[int, int]], tuple[int, int]]
) -> str:
    """The jump that it aimed for, and how its hands missed it."""
    meant, move, ending = note.meant.move, note.move, note.meant.ending
    if note.meant.run_up == RUNS_ON and move.key == NONE:
        return "Pauses"
    if not (meant.is_timed or meant.hold):
        return _STEADY[meant.key]

    def cell(x: float, y: float) -> str:
        return "({}, {})".format(*in_editor((cell_of(x), cell_of(y))))

    def miss(steps: int) -> str:
        return f"{abs(steps) * step_ms:.0f} ms {'late' if steps > 0 else 'early'}"

    target = {WON: "the goal", HURT: "certain harm"}.get(ending.end, cell(ending.x, ending.y))
    kind = "Wall jump" if move.wall_key != NONE else "Jump"
    kind = kind if meant.hold else "Drop"
    late = note.run_up - note.meant.run_up
    lines = [
        f"{kind} {cell(ending.take_off_x, ending.take_off_y)} to {target}",
        f"{'Pressed' if meant.hold else 'Turned'} {miss(late) if late else 'on time'}",
    ]
    if move.hold != meant.hold and meant.then_at == NEVER and meant.has_forms:
        lines.append(f"Let go {miss(move.hold - meant.hold)}")
    if meant.agains:
        slip = move.again_after - meant.again_after
        lines.append(f"Air jump {miss(slip) if slip else 'on time'}")
    if move.then_at != meant.then_at:
        lines.append(f"Steered {miss(move.then_at - meant.then_at)}")
    return "\n".join(lines)
