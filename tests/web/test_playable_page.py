"""`grovegym web`: the page in Chromium, under real key, mouse and touch events."""

import json
import subprocess
import sys
import time
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

import pytest

from grovegym import registry
from grovegym.replay import Replay

PATIENCE = 60  # s, on a busy machine
DESKTOP = {"viewport": {"width": 1280, "height": 720}}
PHONE = {
    "viewport": {"width": 390, "height": 640},
    "device_scale_factor": 3,
    "has_touch": True,
    "is_mobile": True,
}
SHORT_GUARD = "--set=wave_count=1 --set=wave_size=0 --set=enemies.runner.speed=8"
# Frames come only when the test asks for them.
OWN_DISPLAY = """
let now = 0, waiting;
window.requestAnimationFrame = (callback) => { waiting = callback; };
window.showFrames = (count, rate) => { while (count--) waiting(now += 1000 / rate); };
"""


@pytest.fixture
def visit(open_page):
    def open_game(path, device=DESKTOP, script=""):
        page = open_page(path, script, **device)
        page.wait_for_selector("#card")
        return page

    return open_game


@pytest.fixture
def pack(tmp_path):
    (folder := tmp_path / "pack").mkdir()
    (folder / "1-wall.txt").write_text("....\n.P#F\n####")
    (folder / "2-pit.txt").write_text("........\n.P.....F\n##....##")
    return folder


@pytest.fixture
def web(grovegym, tmp_path):
    def write(line, *more):
        grovegym(f"web {line}", *more, "--out", tmp_path / "game.html")
        return tmp_path / "game.html"

    return write


def attempts(page):
    return page.evaluate("() => window.grovegym.attempts()")


def until(is_so):
    deadline = time.monotonic() + PATIENCE
    while not is_so():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def wait_for_the_end(page):
    page.wait_for_selector("#card")
    time.sleep(0.7)  # the end screen ignores keys at first
    return page.inner_text("#title")


def played_again(replay):
    return Replay.checked(replay).play()


def commands(replay):
    return [name for _, name in replay["actions"] if name != "wait"]


def middle_of(page, words):
    box = page.get_by_role("button", name=words).bounding_box()
    return {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}


def cell(page, x, y):
    box = page.locator(".hud-scene").bounding_box()
    return box["x"] + (x + 0.5) * box["width"] / 10, box["y"] + (y + 0.5) * box["height"] / 10


def test_a_pack_is_won_and_lost_and_the_lab_reads_the_attempts(
    grovegym, web, visit, pack, tmp_path
):
    page = visit(web("slope-runner", pack))
    page.click("#name")
    page.keyboard.type("Ann <b>R</b>")
    page.keyboard.press("Enter")
    page.keyboard.down("ArrowRight")
    page.keyboard.down("Space")
    assert wait_for_the_end(page) == "Finish!"
    page.keyboard.up("Space")
    page.click("#start")
    until(lambda: page.inner_text("#kicker") == "2 of 2: 2-pit")
    page.keyboard.press("Enter")
    assert wait_for_the_end(page) == "Down a crevasse"
    before = attempts(page)
    assert [replay["result"]["status"] for replay in before] == ["won", "lost"]
    assert [played_again(replay) for replay in before] == [replay["result"] for replay in before]

    page.reload()
    page.wait_for_selector("#card")
    assert (attempts(page), page.inner_text("#kicker")) == (before, "2 of 2: 2-pit")
    with page.expect_download() as download:
        page.click("#save")
    download.value.save_as(saved := tmp_path / "attempts.json")
    result = grovegym(
        "balance pack slope-runner --episodes 1 --json --out",
        *(tmp_path / "pack.html", "--journal", tmp_path / "journal", "--replays", saved, pack),
    )
    assert [(p["level"], p["player"], p["attempts"], p["wins"]) for p in result["players"]] == [
        ("1-wall.txt", "Ann <b>R</b>", 1, 1),
        ("2-pit.txt", "Ann <b>R</b>", 1, 0),
    ]


def test_two_fingers_run_and_jump_on_a_sharp_picture(web, visit, pack):
    listen = "AudioBufferSourceNode.prototype.start = function () { window.heard = this.buffer; };"
    listen += "AudioBufferSourceNode.prototype.stop = () => {};"
    page = visit(web("leaf-leap --level", pack / "1-wall.txt"), PHONE, listen)
    page.tap("#start")
    fingers = [middle_of(page, words) | {"id": n} for n, words in enumerate(("▶", "Jump"))]
    touch = page.context.new_cdp_session(page)
    touch.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": fingers})
    assert wait_for_the_end(page) == "Level clear"
    (replay,) = attempts(page)
    assert "right+jump" in commands(replay)
    assert played_again(replay) == replay["result"]
    assert page.get_attribute(".hud-scene > canvas", "width") == str(3 * 390)
    assert page.evaluate("() => heard.duration") == pytest.approx(0.7)  # the tune of a win


def test_grove_guard_is_won_with_the_mouse(web, visit):
    page = visit(web(f"grove-guard {SHORT_GUARD} --set=selling=true --set=start_gold=400"))
    page.click("#start")
    page.mouse.click(**middle_of(page, "Frost"))
    page.mouse.click(*cell(page, 6, 2))
    page.mouse.click(*cell(page, 6, 2), button="right")
    page.mouse.click(**middle_of(page, "Dart"))
    page.mouse.click(*cell(page, 1, 2))
    page.mouse.click(**middle_of(page, "Upgrade"))
    page.mouse.click(**middle_of(page, "Start wave 1"))
    assert wait_for_the_end(page) == "The grove is safe!"
    (replay,) = attempts(page)
    built = ["build frost 6 2", "sell 6 2", "build dart 1 2", "upgrade 1 2", "start"]
    assert (commands(replay), played_again(replay)) == (built, replay["result"])


def test_the_shop_works_by_touch_and_its_names_stay_text(web, visit, tmp_path):
    name = "<i>{gold}</script>"
    (rules := tmp_path / "rules.toml").write_text(
        f'selling = true\ntargeting = true\n[towers."{name}"]\ncost=1\nrange=2\nrate=1\ndamage=1'
    )
    page = visit(web("grove-guard --level meadow --title <u>Mine --rules", rules), PHONE)
    assert page.inner_text("#title") == page.title() == "<u>Mine"
    page.tap("#start")
    page.get_by_role("button", name=name).tap()
    page.touchscreen.tap(*cell(page, 0, 0))
    for words in ("Targets", "Sell"):
        page.get_by_role("button", name=words).tap()
    until(lambda: len(commands(attempts(page)[0])) == 3)
    (replay,) = attempts(page)
    assert commands(replay) == [f"build {name} 0 0", "target 0 0 last", "sell 0 0"]
    assert page.locator("body i, body u").count() == 0
    box = page.get_by_role("button", name="Start wave").bounding_box()
    assert page.locator(".hud-scene").bounding_box()["y"] < box["y"] <= 640 - box["height"]


def test_ticks_are_fixed_at_any_rate_and_a_hidden_tab_pauses(web, visit):
    page = visit(web("leaf-leap --level meadow --seed 4"), script=OWN_DISPLAY)
    for rate in (30, 144):
        page.keyboard.press("r")
        page.evaluate(f"() => showFrames({rate}, {rate})")
    assert [replay["result"]["ticks"] for replay in attempts(page)] == pytest.approx(
        [120] * 2, abs=1
    )
    before = attempts(page)
    page.evaluate("""() => {
        Object.defineProperty(document, "hidden", { value: true });
        document.dispatchEvent(new Event("visibilitychange"));
        showFrames(10, 60);
    }""")
    assert (attempts(page), page.inner_text("#title")) == (before, "Paused")
    assert [replay["seed"] for replay in before] == [4, 4]


def test_a_gamepad_starts_runs_and_chooses_a_level(web, visit, pack):
    pad = "window.down = []; navigator.getGamepads = () => [{axes: [0, 0], buttons: down}];"
    page = visit(web("slope-runner", pack), script=OWN_DISPLAY + pad)

    def press(*buttons):
        for button in buttons:
            page.evaluate(f"() => {{ down[{button}] = {{ pressed: true }}; showFrames(3, 60); }}")
            page.evaluate("() => { down = []; showFrames(1, 60); }")

    press(0, 15, 8, 15, 0)
    until(lambda: page.inner_text("#kicker") == "2 of 2: 2-pit")
    assert commands(attempts(page)[0]) == ["none", "right", "none"]


@pytest.fixture
def portal(tmp_path):
    """The address of a page that holds game.html as game portals do."""
    frame = '<iframe sandbox="allow-scripts" src="game.html" width=800 height=600></iframe>'
    (tmp_path / "portal.html").write_text(f'<link rel="icon" href="data:,">{frame}')
    handler = partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever).start()
        yield f"http://127.0.0.1:{server.server_port}/portal.html"
        server.shutdown()


def test_a_sandboxed_iframe_keeps_attempts_over_a_reload(web, portal, browser, pack):
    web("slope-runner", pack)
    page = browser.new_page()
    page.goto(portal)
    game = page.frames[-1]
    game.wait_for_selector("#card")
    assert game.is_visible("#fleeting")
    game.click("#start")
    page.keyboard.down("d")
    page.keyboard.down("w")
    assert wait_for_the_end(game) == "Finish!"
    before = attempts(game)
    with game.expect_navigation():
        game.evaluate("() => location.reload()")
    game.click("summary")
    until(lambda: game.input_value("#text"))
    assert attempts(game) == before
    assert len(json.loads(game.input_value("#text"))["attempts"]) == 1
    page.close()


def test_a_plug_in_game_gets_a_page(web, visit, monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "docs/example-game")
    monkeypatch.setattr(registry, "GAMES", dict(registry.GAMES))
    entry = registry.Entry("acorns", "test/Acorns-v0", "acorn_catch.game:AcornCatch", 1000)
    registry.GAMES[entry.name] = entry
    page = visit(web("acorns --set fall_speed=4"))
    page.keyboard.press("Enter")
    page.keyboard.down("ArrowLeft")
    assert wait_for_the_end(page) == "Game over"
    (replay,) = attempts(page)
    assert "left" in commands(replay)
    assert played_again(replay) == replay["result"]


def test_it_needs_no_pygame_and_replaces_only_its_own_page(grovegym, pack, tmp_path):
    line = ["web", "slope-runner", str(pack), "--out", str(out := tmp_path / "game.html")]
    script = "import sys; sys.modules['pygame'] = None; from grovegym_cli.main import main; main()"
    subprocess.run([sys.executable, "-c", script, *line], check=True)
    grovegym("", *line)
    out.write_text(out.read_text().replace("Restart", "Again"))
    assert "--force" in grovegym("", *line, status=2)


@pytest.mark.parametrize("option", ["--sticky 0.5", "--randomize run_speed=100:300"])
def test_an_option_that_attempts_could_not_hold_is_refused(grovegym, tmp_path, option):
    said = grovegym(f"web slope-runner {option} --out", tmp_path / "game.html", status=2)
    assert f"{option.split()[0]} is for training agents" in said
