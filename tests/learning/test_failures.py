import csv
import shlex

import numpy as np
from matplotlib.figure import Figure

from grovegym_agents.balance.charts import _overlay
from grovegym_agents.balance.result import Overlay, Spot
from grovegym_agents.experiments.failures import explain
from grovegym_agents.learning.run_folder import Run
from grovegym_agents.learning.training import train

# The shipped policy runs at the flag, and no jump clears the pit.
PIT = ["." * 30] * 5 + [".P" + "." * 26 + "F.", "#" * 8 + "." * 14 + "#" * 8]


def test_it_names_the_pit_in_which_the_episodes_end(tiny, tmp_path):
    (level := tmp_path / "pit.txt").write_text("\n".join(PIT))
    settings = {key: value for key, value in tiny.items() if key != "layers"}
    settings |= {"init": "pretrained", "eval_episodes": 10, "teacher": "none"}
    train(run := Run.create(tmp_path / "run", "leaf-leap", {"level": level}, settings))
    found = explain(run).as_json()
    assert found["endings"] == {"lost (pit)": 10}
    assert all(8 <= int(each["where"][6:].split(",")[0]) < 22 for each in found["places"])
    assert sum(each["episodes"] for each in found["places"]) >= 5
    assert (run.folder / "failures.png").read_bytes().startswith(b"\x89PNG")


def test_the_command_to_try_next_works_and_the_csv_log_goes_on(grovegym, tiny_flags, tmp_path):
    out = tmp_path / "a run"
    failure = grovegym("train grove-guard --set start_gold=0 --json", *tiny_flags, "--out", out)[
        "failure"
    ]
    assert failure["places"][0]["where"].startswith("in wave ")
    assert grovegym("train --json", *shlex.split(failure["next"])[2:])["steps"] == 768
    with (out / "progress.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["eval/success_rate"]]
    assert [int(row["time/total_timesteps"]) for row in rows] == list(range(128, 769, 128))
    assert all(None not in row and None not in row.values() for row in rows)


def test_the_labels_of_neighbouring_places_do_not_hide_each_other():
    spots = [Spot(0.55, 0.9, 0.85, "lost (spikes): 85"), Spot(0.48, 0.9, 0.15, "lost (spikes): 15")]
    figure = Figure(figsize=(11, 4))
    _overlay(figure, Overlay("", np.zeros((300, 1000, 3), np.uint8), spots=spots))
    figure.draw_without_rendering()
    first, second = (text.get_window_extent() for text in figure.axes[0].texts)
    assert not first.overlaps(second)
