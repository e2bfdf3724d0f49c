"""How prices and times become whole numbers, as in the original."""

import math

from grovegym.engine.jit import kernel
from grovegym.games.grove_guard.state import DT


@kernel
def round_price(gold: float) -> int:
    """Halves go up. The nudge is for a product such as 45 × 0.7, which floats put just below."""
    return math.floor(gold + 0.5 + 1e-9)


@kernel
def ticks_for(seconds: float) -> int:
    """The original counts its timers down in floats, which can take a tick more than it should."""
    ticks = 0
    while seconds > 0:
        seconds -= DT
        ticks += 1
    return ticks
