"""`import grovegym` imports this module, so keep it light."""

import grovegym

grovegym.register(
    "acorn-catch", "acorns/AcornCatch-v0", "acorn_catch.game:AcornCatch", max_episode_steps=100_000
)
