"""Episodes in a page: `watch --page`, `replay --page`, notebooks and the lab's reports."""

import re
import subprocess
import sys
from pathlib import Path

import gymnasium as gym
import pytest
from playwright.sync_api import expect

from grovegym.replay import Replay
from grovegym.web.viewer import Viewer
from grovegym_agents.watching import watch

TWO_PITS = "P..........................F\n#######...########...#######\n"
HOSTILE = "</script><img src=x onerror=alert(1)>"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def seek(page, tick=None):
    """Pauses there, or at the end."""
    page.wait_for_selector(".viewer-pane")
    page.keyboard.press(",")  # which pauses
    scrubber = page.get_by_label("Time")
    scrubber.fill(scrubber.get_attribute("max") if tick is None else str(tick))


def pictures(page):
    return page.locator(".hud-scene > canvas").evaluate_all("all => all.map(c => c.toDataURL())")


def tick_of(page):
    return int(page.get_by_label("Time").input_value())


def test_agents_play_side_by_side_to_the_ends_that_python_gives(grovegym, open_page):
    line = "watch leaf-leap --agent scripted --agent hold-right --episodes 2 --page both.html"
    episodes = grovegym(f"{line} --seed 3 --json")["episodes"]
    assert [(each["seed"], each["agent"], each["status"]) for each in episodes] == [
        (seed, *outcome)
        for seed in (3, 4)
        for outcome in (("scripted", "won"), ("hold-right", "lost"))
    ]
    page = open_page(Path("both.html"))
    expect(page.locator(".viewer-marks b")).to_have_text(["scripted wins", "hold-right loses"])
    seek(page)
    assert tick_of(page) == max(each["ticks"] for each in episodes[:2])
    expect(page.locator(".hud-banner h2")).to_have_count(2)
    expect(page.locator(".is-harm")).to_have_text(["✕ pit"] * 3)

    seek(page, 101)
    there = pictures(page)
    for key in "..,,,.":
        page.keyboard.press(key)
    assert (tick_of(page), pictures(page)) == (101, there)
    seek(page, 0)
    assert pictures(page) != there
    page.get_by_label("Speed").select_option("16")
    page.get_by_role("button", name="Play").click()
    expect(page.locator(".hud-banner h2")).to_have_count(2)
    page.get_by_label("Episode").select_option(index=1)
    ticks = max(each["ticks"] for each in episodes[2:])
    expect(page.get_by_label("Time")).to_have_attribute("max", str(ticks))
    grovegym(line)  # an earlier page is replaced


def test_a_defence_jumps_to_each_wave(grovegym, open_page):
    grovegym("watch grove-guard --agent mixed --record run.json --page watched.html")
    grovegym("replay run.json --page run.html")
    page = open_page(Path("run.html"))
    waves = Replay.load("run.json").make_env().game.rules.wave_count
    expect(page.locator(".is-goal")).to_have_text([f"wave {n + 1}" for n in range(waves)])
    page.get_by_role("button", name="wave 7").click()
    expect(page.locator(".hud-bar")).to_contain_text(re.compile(r"Wave 7\b"))


def test_it_shows_in_a_notebook_with_names_as_text(open_page):
    env = gym.make("grovegym/LeafLeap-v1", randomize={"run_speed": (100, 400)}, sticky=0.3)
    replay = Replay.record(env, 2**63 + 1, ["right"] * 2000, HOSTILE)
    drawn = watch(env, "hold-right", seed=5)
    ticks = env.unwrapped.describe()["ticks"]
    Path("cell.html").write_text(Viewer.of(replay)._repr_html_() + drawn._repr_html_(), "utf-8")
    _, first, second = open_page(Path("cell.html")).frames
    expect(first.locator(".viewer-marks b")).to_have_text(f"{HOSTILE} stops")
    expect(first.get_by_label("Time")).to_have_attribute("max", str(replay.result["ticks"]))
    expect(second.get_by_label("Time")).to_have_attribute("max", str(ticks))


def test_a_page_needs_no_pygame():
    code = "import sys; sys.modules['pygame'] = None; from grovegym_cli.main import main; main()"
    command = [sys.executable, "-c", code, "watch", "leaf-leap", "--page", "run.html"]
    subprocess.run(command, check=True, capture_output=True)
    assert Path("run.html").stat().st_size < 200_000


def test_several_agents_need_a_page(grovegym):
    assert "--page" in grovegym("watch leaf-leap --agent novice --agent expert", status=2)


@pytest.fixture
def pack_page(grovegym):
    Path("pack").mkdir()
    Path("pack/pits.txt").write_text(TWO_PITS)
    env = gym.make("grovegym/LeafLeap-v1", level="pack/pits.txt")
    Replay.record(env, 0, ["right"] * 500, "Ann").save("ann.json")
    grovegym("balance pack leaf-leap pack --episodes 30 --replays ann.json --out pack.html")
    return Path("pack.html")


def test_every_replay_and_every_death_of_a_pack_plays(pack_page, open_page):
    page = open_page(pack_page)
    assert page.locator(".replay pre").count() == page.locator(".replay [data-clip]").count() > 2
    page.locator("tr", has_text="Ann").locator("summary").click()
    expect(page.locator(".viewer-marks b")).to_have_text("Ann loses")
    page.keyboard.press("Escape")
    assert page.locator(".map").count() == 2  # the bots', and Ann's
    frame_skip = Replay.load("ann.json").options["frame_skip"]
    for spot in page.locator(".map button").all():
        spot.scroll_into_view_if_needed()
        box = spot.bounding_box()
        page.mouse.click(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        seek(page, tick := frame_skip * (int(spot.get_attribute("data-step")) + 1))
        hearts = page.locator(".hud-bar").inner_text().count("♥")
        seek(page, tick - frame_skip)
        assert page.locator(".hud-bar").inner_text().count("♥") == hearts + 1
        page.get_by_role("button", name="Close").click()


def test_a_report_reads_whole_with_scripts_off(pack_page, open_page):
    page = open_page(pack_page, java_script_enabled=False)
    page.locator("summary").first.click()
    expect(page.locator(".replay pre").first).to_be_visible()
    expect(page.locator(".map img").first).to_be_visible()
    expect(page.locator("figcaption").first).to_be_hidden()
