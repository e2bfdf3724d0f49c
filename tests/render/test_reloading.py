"""Editing a level or its rules while `play` or `watch` runs."""

import grovegym_agents
from grovegym import registry
from grovegym.display.screen import Input
from grovegym.env import GameEnv
from grovegym.window.play import Phase, Session
from grovegym.window.reloading import ALARM, Reloading
from grovegym.window.run import Run
from grovegym.window.show import Screening, Show
from grovegym.window.sound import Speaker


def write_level(path, width):
    path.write_text(f"{'.' * width}\n.P{'.' * (width - 4)}F.\n{'#' * width}\n")
    return path


def shows_an_error(picture):
    return tuple(picture[1, 1]) == tuple(ALARM.to_bytes(3))


def test_play_picks_up_edits_at_a_restart_and_outlives_a_bad_one(tmp_path):
    level, rules, recorded = write_level(tmp_path / "a.txt", 20), tmp_path / "rules.toml", []
    rules.write_text("gravity = 1500")

    def record(env, seed, actions):
        recorded.append(len(env.describe()["rows"][0]))

    session = Session("leaf-leap", {"level": level, "rules": [rules]}, 0, Speaker(True), record)

    def restarted():
        session.pass_time(0.1, set())
        session.handle(Input("r"))
        return len(session.env.describe()["rows"][0]), session.env.game.rules.gravity

    first = session.env
    assert restarted() == (20, 1500)
    assert session.env is first
    write_level(level, 30)
    assert restarted() == (30, 1500)
    assert recorded == [20]  # on the level that it was played on
    rules.write_text("gravty = 900")
    assert restarted() == (30, 1500)
    assert session.phase is Phase.READY
    assert shows_an_error(session.picture(1))
    rules.write_text("gravity = 900")
    assert restarted() == (30, 900)
    assert session.phase is Phase.PLAYING


class Viewer:
    """A window in which each frame makes an edit or presses a key."""

    visible, scale = True, 1

    def __init__(self, *events):
        self.events, self.errors = iter([*events, "escape"]), []

    def inputs(self):
        event = next(self.events)
        return [Input(event)] if isinstance(event, str) else event() and []

    def show(self, picture):
        self.errors.append(shows_an_error(picture))

    def wait(self):
        return 0.01


def test_watch_picks_up_edits_at_a_restart_and_outlives_a_bad_one(tmp_path):
    level = write_level(tmp_path / "a.txt", 20)

    def set_up():
        env = GameEnv(registry.find("leaf-leap").entry_point, level=level)
        return env, grovegym_agents.load("random", env)

    source = Reloading(set_up)
    show = Show(Run(*source.made, "random", 0, None, source), 1, overlay=True)
    window = Viewer(lambda: level.write_text("?!\n#"), "r", lambda: write_level(level, 30), "r")
    Screening(show, window, Speaker(True)).play()
    assert window.errors == [False, True, True, False]
    assert len(show.run.env.describe()["rows"][0]) == 30
    assert show.view.game is show.run.env.game
