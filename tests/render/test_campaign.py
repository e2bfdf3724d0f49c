"""A pack played as a campaign, with every attempt kept."""

from grovegym.display.screen import Input
from grovegym.replay import Replay
from grovegym.window.play import Session


def test_a_win_leads_on_a_loss_is_retried_and_no_attempt_is_lost(grovegym, tmp_path, monkeypatch):
    pack, record = tmp_path / "pack", tmp_path / "attempts"
    pack.mkdir()
    (pack / "level9.txt").write_text("....\n.P.F\n####")
    (pack / "level10.txt").write_text("........\n.P.....F\n##....##")
    (pack / "level11.txt").write_text("")
    (pack / "README.txt").write_text("Have fun.")

    def run_right(session, window):
        for _ in range(3):
            session.handle(Input("return"))
            session.handle(Input("return"))
            session.pass_time(20, {"right"})
            session.pass_time(1, set())
            session.picture(0.25)

    monkeypatch.setattr(Session, "play", run_right)
    monkeypatch.setattr("grovegym.display.screen.require_display", lambda advice: None)
    grovegym("play slope-runner --mute --player Ann --record", record, pack)
    grovegym("play slope-runner --mute --record", record, "--level", pack)
    assert sorted(file.stem for file in record.iterdir()) == [
        *(f"level10-00{number}-lost" for number in range(1, 5)),
        "level9-001-won",
        "level9-002-won",
    ]
    assert Replay.load(record / "level9-001-won.json").player == "Ann"
    result = grovegym(
        "balance pack slope-runner --episodes 1 --json --out",
        *(tmp_path / "pack.html", "--journal", tmp_path / "journal", "--replays", record, pack),
    )
    assert [(p["level"], p["player"], p["attempts"], p["wins"]) for p in result["players"]] == [
        ("level9.txt", "Ann", 1, 1),
        ("level9.txt", "a person", 1, 1),
        ("level10.txt", "Ann", 2, 0),
        ("level10.txt", "a person", 2, 0),
    ]


def test_quitting_is_told_in_plain_words(grovegym, monkeypatch):
    def play_a_moment(session, window):
        session.handle(Input("return"))
        session.pass_time(0.2, {"right"})
        session.handle(Input("r"))

    monkeypatch.setattr(Session, "play", play_a_moment)
    monkeypatch.setattr("grovegym.display.screen.require_display", lambda advice: None)
    assert grovegym("play slope-runner --mute").startswith("Seed 0: stopped before the end, ")
