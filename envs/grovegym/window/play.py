"""A person plays: the title screen, the fixed time step, pause, restart and the level select."""

from collections.abc import Callable, Mapping
from enum import Enum, auto
from typing import Any

from grovegym.display.playback import Moment, Playback
from grovegym.display.screen import FRAME_RATE, Window
from grovegym.engine.episode import WON
from grovegym.engine.records import Bytes
from grovegym.env import GameEnv
from grovegym.errors import InputError
from grovegym.files.folders import printable
from grovegym.render.controls import SESSION_HELP, SESSION_KEYS, Controls, Input
from grovegym.render.hud import NO_ACTION
from grovegym.render.pen import Pen
from grovegym.render.view import Banner, view_of
from grovegym.window.menu import Menu
from grovegym.window.playlist import Playlist
from grovegym.window.reloading import Reloading, draw_complaint
from grovegym.window.scores import best_score
from grovegym.window.sound import Speaker

DEAF_SECONDS = 0.6  # after the end, so that a late jump does not skip the end screen

Recorder = Callable[[GameEnv, int, list[int]], None]  # takes the seed and actions of each game


class Phase(Enum):
    READY = auto()
    PLAYING = auto()
    PAUSED = auto()
    OVER = auto()


class Session:
    """A `campaign` has levels by name, to be played in turn. Each starts with full lives."""

    def __init__(
        self,
        name: str,
        options: dict[str, Any],
        seed: int,
        speaker: Speaker,
        recorder: Recorder,
        campaign: Mapping[str, str] | None = None,
    ) -> None:
        self._levels, self._seed = Playlist(name, options, campaign), seed
        self._speaker, self._recorder = speaker, recorder
        self._actions: list[int] = []
        self._spent_keys: set[str] = set()  # the Space that starts a game is not also a jump
        self._in_campaign, self._place = bool(campaign), 0  # among the menu's levels
        self._source = self._source_of(0)
        self.env = self._source.made
        self.phase = Phase.READY
        self._owed = 0.0  # seconds still to be played, or since the end
        self._begin(Phase.READY)
        self._levels.offer(self.view)
        self._menu, self._in_menu = Menu(self._levels.labels, self.view.whole), False

    @property
    def level_name(self) -> str:
        return self._levels.name_of(self._place)

    def warm_up(self) -> None:
        """Compiles now what would otherwise freeze the window."""
        self.env.step(0)
        self.env.reset(seed=self._seed)
        self.picture(1)

    def play(self, window: Window) -> None:
        """Until the person leaves."""
        try:
            while all(self.handle(given) for given in window.inputs()):
                window.show(self.picture(window.scale))
                self.pass_time(window.wait(), window.held)
        finally:
            self._keep_result()

    def handle(self, given: Input) -> bool:
        """False if it ends the session."""
        key, phase = given.name, self.phase
        if key == "quit":
            return False
        if key in SESSION_KEYS["mute"]:
            self._speaker.muted = not self._speaker.muted
        elif self._in_menu:
            self._use_menu(given)
        elif key in SESSION_KEYS["levels"]:
            self._in_menu = True
            self.phase = Phase.PAUSED if phase is Phase.PLAYING else phase
        elif key in SESSION_KEYS["restart"]:
            self._begin(Phase.PLAYING)
        elif phase is Phase.PLAYING and key in SESSION_KEYS["pause"]:
            self.phase = Phase.PAUSED
        elif phase is Phase.PLAYING:
            self._controls.handle(given, self.env.batch.world(0))
        elif key in ("escape", "q"):
            return False
        elif key in (*self._controls.start_keys, "pad start", "p"):
            self._spent_keys = {key}
            if phase is not Phase.OVER:
                self.phase = Phase.PLAYING
            elif self._owed > DEAF_SECONDS:
                self._go_on()
        return True

    def pass_time(self, seconds: float, held: set[str]) -> None:
        """The game moves in whole steps, whatever the frame rate."""
        self._spent_keys &= held
        if self.phase is Phase.OVER:
            self._owed += seconds
        elif self.phase is Phase.PLAYING:
            self._owed += seconds * self.view.speed
            while self.phase is Phase.PLAYING and self._owed > 0:
                self._step(held - self._spent_keys)

    def picture(self, scale: float) -> Bytes:
        pen, row, banner = Pen(self.view.size, scale), self.env.batch.memory[0], self._banner()
        if self._interlude and self.phase is Phase.PLAYING:
            row, banner = self._interlude.row, self._interlude.banner
        self.view.draw(pen, row, None if self._in_menu else banner)
        if self._in_menu:
            self._menu.draw(pen)
        elif self.phase is not Phase.PLAYING:
            draw_complaint(pen, self.view.whole, self._source.complaint)
        return pen.picture

    def _source_of(self, place: int) -> Reloading[GameEnv]:
        return Reloading(lambda: self._levels.make_env(place))

    def _begin(self, phase: Phase) -> None:
        self._keep_result()
        self._source.refresh()
        self.env = self._source.made
        if self._source.complaint:  # it waits, so that the error can be read
            phase = Phase.READY
        self.env.reset(seed=self._seed)
        self.view = view_of(self.env.game)
        if (controls := self.view.controls()) is None:
            raise InputError(f"{self.env.game.title} has no keys; `grovegym watch` can show it")
        self._controls: Controls[Any] = controls
        self._playback = Playback(self.view, FRAME_RATE)
        self._best = best_score(self.env.game)
        self._interlude: Moment | None = None
        self.phase, self._owed = phase, 0.0

    def _step(self, held: set[str]) -> None:
        env, self._interlude = self.env, None
        before, action = env.batch.memory[0].copy(), self._controls.action(held, env.batch.world(0))
        if action == NO_ACTION:
            self._owed = 0.0
            return
        has_ended = env.step(action)[2]
        self._actions.append(action)
        for moment in self._playback.between(before, env.batch.memory[0], action, 0):
            self._owed -= moment.seconds
            self._speaker.play(moment.sounds)
            self._interlude = moment if moment.banner else self._interlude
        if has_ended:
            self._keep_result()
            self.phase, self._owed = Phase.OVER, 0.0

    def _keep_result(self) -> None:
        actions, self._actions = self._actions, []
        if actions:
            episode = self.env.batch.world(0).episode
            self._best = best_score(self.env.game, int(episode.score))
            self._recorder(self.env, self.env.np_random_seed, actions)

    def _use_menu(self, given: Input) -> None:
        menu = self._menu
        if given.name in SESSION_KEYS["back"]:
            self._in_menu = False
        elif menu.handle(given):
            self._open_level(menu.chosen)

    def _open_level(self, place: int) -> None:
        menu = self._menu
        menu.chosen = place
        try:
            source = self._source_of(place)
        except InputError as error:  # the user's rules may not fit this level
            self._in_menu, menu.complaint = True, printable(str(error))
        else:
            self._keep_result()  # under the name of the level that it was played on
            self._in_menu, menu.complaint, self._place = False, "", place
            self._source = source
            self._begin(Phase.READY)

    @property
    def _has_cleared_a_level(self) -> bool:
        return self._in_campaign and self.env.batch.world(0).episode.status == WON

    def _go_on(self) -> None:
        self._seed += 1
        if self._has_cleared_a_level:
            self._open_level((self._place + 1) % len(self._levels.labels))
        else:
            self._begin(Phase.PLAYING)

    def _banner(self) -> Banner | None:
        best = [f"Best score {self._best}"] if self._best > 0 else []
        if self.phase is Phase.READY:
            lines = *self._controls.instructions, SESSION_HELP, *best
            title = self.env.game.title
            if self._in_campaign:
                title = f"{self._place + 1} of {len(self._levels.labels)}: {self.level_name:.30}"
            return Banner(title, lines, "Press Space or click to start")
        if self.phase is Phase.PAUSED:
            return Banner("Paused", (SESSION_HELP, "Esc quits"), "Press P to go on")
        if ending := self.view.ending(self.env.batch.world(0)):
            lines = *ending.lines, *best, "R retries · L levels · Esc quits"
            title, onward = ending.title, "to try again" if self._in_campaign else "for a new game"
            if self._has_cleared_a_level and self._place + 1 < len(self._levels.labels):
                onward = "for the next level"
            elif self._has_cleared_a_level:
                title, onward = "That was the last level", "to start again"
            return Banner(title, lines, f"Press Space or click {onward}")
        return None
