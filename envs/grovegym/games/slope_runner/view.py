"""Slope Runner's progress bar, banners and sounds."""

from grovegym.engine.episode import PLAYING
from grovegym.engine.jit import kernel
from grovegym.games.slope_runner.draw import SCARF
from grovegym.games.slope_runner.state import DT, World
from grovegym.platformer.view import BUTTONS, CHORDS, KEYS_HELP, PlatformerView, has_jumped
from grovegym.render import sounds
from grovegym.render.hud import HAS_LOST, HAS_WON, Figures, Hud, HudKernels, Label, Screen, chime

CLOCK = "{minutes}:{whole_seconds:02}.{tenths}"


class RunnerFigures(Figures):
    progress: float
    percent: float
    minutes: float
    whole_seconds: float
    tenths: float
    vy: float
    on_ground: float


@kernel
def read(world: World, figures: RunnerFigures) -> None:
    state, tenths = world.state, int(world.episode.ticks * DT * 10)
    figures.progress = 1 - state.best_distance / (state.start_distance or 1)
    figures.percent = int(100 * figures.progress + 0.5)
    figures.minutes, figures.whole_seconds = tenths // 600, tenths // 10 % 60
    figures.tenths = tenths % 10
    figures.vy, figures.on_ground = state.hero.vy, state.hero.on_ground


@kernel
def follow(world: World, figures: RunnerFigures) -> None:
    hero = world.state.hero
    if world.episode.status != PLAYING:
        chime(world, figures)
    elif has_jumped(hero, figures.vy, world.config.rules.jump_speed):
        figures.sounds = sounds.JUMP
    elif hero.on_ground and not figures.on_ground:
        figures.sounds = sounds.LAND


class SlopeRunnerView(PlatformerView[World]):
    kernels = HudKernels(RunnerFigures, read, follow)
    title_colour = SCARF

    def declare(self) -> Hud:
        return Hud(
            labels=(
                Label("left", "Score {score}"),
                Label("centre", colour=SCARF, meter="progress"),
                Label("right", CLOCK),
            ),
            screens=(
                Screen(HAS_WON, "Finish!", (f"Time {CLOCK} · Score {{score}}",)),
                Screen(HAS_LOST, "Down a crevasse", ("{percent}% of the way · Score {score}",)),
            ),
            buttons=BUTTONS,
            chords=CHORDS,
            instructions=(
                "Cross the mountain to the chequered flag",
                "Jump the walls and the crevasses",
            ),
            keys_help=KEYS_HELP,
        )
