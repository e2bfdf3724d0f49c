"""A person's session, without a window."""

import json

import numpy as np
import pytest

from grovegym.display.screen import Input, Window
from grovegym.render.backend import pygame
from grovegym.window.play import Phase, Session
from grovegym.window.scores import best_score, scores_path
from grovegym.window.sound import TUNES, Speaker, synthesise
from render.scenes import started


class Person:
    """It is also the speaker and the recorder."""

    muted = False

    def __init__(self, game, **options):
        self.heard, self.games = [], []
        self.session = Session(game, options, 0, self, lambda env, *run: self.games.append(run))
        self.press("return")

    def play(self, sounds):
        self.heard += sounds

    def press(self, *keys):
        for key in keys:
            self.session.handle(Input(*key) if isinstance(key, tuple) else Input(key))
            self.session.pass_time(0.02, set())
        self.session.picture(0.5)

    def hold(self, seconds, *keys, frames=1):
        for _ in range(frames):
            self.session.pass_time(seconds / frames, set(keys))

    def reads(self, place):
        readout = self.session.view.readout
        return [readout.say(label.text) for label in readout.offered(readout.hud.labels, place)]

    def click_on(self, words):
        view = self.session.view
        named = {view.readout.say(button.text): area for area, button in view.panels.buttons()}
        self.press(("click", *named[words].centre))

    @property
    def sees(self):
        return self.session.env.describe()


def test_the_time_step_is_fixed_at_any_frame_rate():
    slow, fast = Person("leaf-leap"), Person("leaf-leap")
    slow.hold(1.001, "d", frames=7)
    fast.hold(1.001, "right", frames=144)
    assert slow.sees == fast.sees
    assert slow.sees["ticks"] == 123


def test_a_tap_between_two_frames_still_jumps():
    person = Person("slope-runner")
    person.press("w")
    assert not person.sees["player"]["on_ground"]
    assert person.heard == ["jump"]


def test_the_space_that_resumes_a_game_is_not_a_jump():
    person = Person("slope-runner")
    person.press("p")
    person.session.handle(Input("space"))
    person.hold(0.1, "space")
    assert (person.sees["ticks"], person.heard) == (8, [])


def test_pause_and_restart():
    person = Person("leaf-leap")
    person.hold(0.5, "right")
    person.press("p")
    paused = person.sees
    person.hold(1, "right")
    assert person.sees == paused
    person.press("r")
    assert (person.sees["rows"], person.sees["ticks"]) == (paused["rows"], 3)
    assert len(person.games) == 1


def test_a_finished_game_is_recorded_and_its_score_kept(level):
    person = Person("leaf-leap", level=level(".P.*..F.", "########"))
    person.hold(2, "right", frames=100)
    assert (person.session.phase, person.heard) == (Phase.OVER, ["gem", "win"])
    assert list(json.loads(scores_path().read_text())["best"].values()) == [110]
    person.press("space")
    assert (person.sees["status"], [seed for seed, _ in person.games]) == ("playing", [0])


def test_every_choice_in_the_level_select_can_be_played():
    for game in ("leaf-leap", "slope-runner", "grove-guard"):
        person, seen = Person(game), set()
        choices = len(person.session.view.level_choices())
        for _ in range(choices):
            person.press("l", "right", "return")
            assert person.session.phase is Phase.READY
            seen.add(person.session.env.game.fingerprint)
        assert len(seen) == choices > 5


def test_grove_guard_by_keys():
    person = Person("grove-guard", rules=["extended", {"start_gold": 500}])
    person.press("2", "return", "b", "t", "down", "3", "return", "left", "1", "b", "x", "space")
    assert person.sees["towers"] == [
        {"kind": "cannon", "x": 4, "y": 2, "level": 2, "target": "last"},
        {"kind": "frost", "x": 4, "y": 3, "level": 1, "target": "first"},
    ]
    person.press("f")
    before = person.sees["ticks"]
    person.hold(1)
    assert person.sees["ticks"] - before == pytest.approx(120, abs=1)
    assert {"build", "horn"} <= set(person.heard)


def test_grove_guard_sells_only_where_the_rules_allow():
    person = Person("grove-guard")
    person.press("return", "x", "t")
    assert len(person.sees["towers"]) == 1
    assert person.reads("foot") == ["These rules do not allow targeting"]


def test_the_shop_has_room_for_sixteen_kinds_on_the_largest_board():
    extra = {f"kind {n}": {"cost": 1, "range": 200, "rate": 1, "damage": 1} for n in range(13)}
    person = Person(
        "grove-guard",
        rules={"towers": extra, "width": 64, "height": 64, "path": [[-1, 1], [64, 1]]},
    )
    view = person.session.view
    corner = view.scene.x + view.scene.width - 1, view.scene.y + view.scene.height - 1
    person.click_on("Kind 12")
    person.press(("click", *corner))
    assert [list(tower.values())[:3] for tower in person.sees["towers"]] == [["kind 12", 63, 63]]


def test_the_shop_turns_its_pages_for_sixty_four_kinds():
    gun = {"cost": 1, "range": 2, "rate": 1, "damage": 1}
    person = Person("grove-guard", rules={"towers": {f"kind {n}": gun for n in range(61)}})
    for words in ("More…", "More…", "More…", "Kind 60"):
        person.click_on(words)
    person.press("return", "tab", "left")
    person.click_on("Cannon")  # Tab has gone round to the first page
    person.press("return")
    assert [tower["kind"] for tower in person.sees["towers"]] == ["kind 60", "cannon"]


def test_the_shop_holds_only_what_can_be_built_and_keys_follow_it():
    gun = {"cost": 1, "range": 2, "rate": 1, "damage": 1}
    hidden = {name: {"buildable": False} for name in ("dart", "cannon", "frost")}
    person = Person("grove-guard", rules={"towers": hidden | {"bow {0}": gun, "sling": gun}})
    view = person.session.view
    wares = [button for _, button in view.panels.buttons() if button.place == "shop"]
    assert [view.readout.say(button.text) for button in wares] == ["Bow {0}", "Sling"]
    person.press("return", "down", "2", "return", "left", "tab", "return")
    assert [tower["kind"] for tower in person.sees["towers"]] == ["bow {0}", "sling", "bow {0}"]


def test_a_tower_is_upgraded_and_sold_by_its_buttons():
    person = Person("grove-guard", rules={"selling": True, "start_gold": 500})
    scene = person.session.view.scene
    person.press(("click", scene.x + 5, scene.y + 5), ("point", *scene.centre), ("point", 0, 0))
    person.click_on("Upgrade")
    assert person.reads("notes")[0] == "Dart, level 2"
    gold, refund = person.sees["gold"], person.session.view.readout.figures.refund
    person.click_on("Sell")
    assert (person.sees["towers"], person.sees["gold"]) == ([], gold + refund)


def test_grove_guard_by_gamepad():
    person = Person("grove-guard", rules={"start_gold": 500})
    person.press("pad b", "pad down", "pad a", "pad x")
    assert [list(tower.values())[:3] for tower in person.sees["towers"]] == [["cannon", 4, 3]]
    assert person.sees["wave"] == 1


def test_up_climbs_a_ladder_even_while_running(level):
    person = Person("leaf-leap", level=level(".H.F", ".H##", "PH..", "####"))
    start = person.sees["player"]["y"]
    person.hold(0.4, "right", "up", frames=20)
    assert person.sees["player"]["y"] < start - 10


def test_a_stomp_and_a_gem_sound_different(level):
    person = Person("leaf-leap", level=level("#P#..", "#*#..", "#.#..", "#.#..", "#b#.F", "#####"))
    person.hold(0.8, frames=40)
    assert person.heard == ["gem", "stomp"]


def test_best_scores_are_kept_apart_by_rules():
    game, easier = started("LeafLeap").game, started("LeafLeap", rules={"gravity": 900}).game
    assert [best_score(game, 50), best_score(game, 20), best_score(easier)] == [50, 50, 0]


def test_damaged_scores_are_left_alone(caplog):
    scores_path().parent.mkdir(parents=True)
    scores_path().write_text("{oops")
    assert best_score(started("LeafLeap").game, 30) == 30
    assert scores_path().read_text() == "{oops"
    assert "damaged" in caplog.text


def test_a_gamepad_holds_and_releases():
    window = Window("test", (80, 60))

    def send(kind, **details):
        pygame.event.post(pygame.event.Event(kind, details))
        window.inputs()
        return window.held

    assert send(pygame.JOYAXISMOTION, axis=0, value=0.2) == set()
    assert send(pygame.JOYAXISMOTION, axis=0, value=0.9) == {"pad right"}
    assert send(pygame.JOYBUTTONDOWN, button=0) == {"pad right", "pad a"}
    person = Person("leaf-leap")
    person.hold(0.1, *window.held)
    assert person.sees["player"]["vx"] > 0 > person.sees["player"]["vy"]
    assert send(pygame.JOYHATMOTION, value=(-1, 0)) == {"pad left", "pad a"}
    assert send(pygame.JOYDEVICEREMOVED, instance_id=0) == set()
    window.close()


@pytest.mark.parametrize(
    ("driver", "muted", "opens"),
    [("dummy", False, True), ("dummy", True, False), ("none", False, False)],
)
def test_sound_needs_no_audio_device(monkeypatch, driver, muted, opens):
    monkeypatch.setenv("SDL_AUDIODRIVER", driver)
    speaker = Speaker(muted)
    speaker.play(TUNES)
    assert bool(pygame.mixer.get_init()) == opens
    speaker.close()


def test_sounds_are_short_and_do_not_click():
    for tune in map(synthesise, TUNES.values()):
        assert (tune[0], tune[-1]) == (0, 0)
        assert 500 < np.abs(tune).max() < 10_000
        assert len(tune) < 25_000
