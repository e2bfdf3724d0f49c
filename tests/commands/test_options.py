"""The command line is made from the options that a game declares."""

from typing import Annotated, Literal

import pytest
from pydantic import Field

from grovegym import registry
from grovegym.games.slope_runner.game import SlopeRunner
from grovegym.levels.variety import Variety
from grovegym.options import Flag
from grovegym.platformer.options import PlatformerOptions
from grovegym.spec.flags import as_arguments


class WindyOptions(PlatformerOptions):
    wind: float = Field(0, description="Tiles a second.")
    weather: Literal["dry", "1"] = "dry"
    motto: str = ""
    night: bool = False
    gusts: tuple[int, ...] = ()
    tags: Annotated[list[str], Flag("--tag", repeats=True)] = Field(default_factory=list)
    seed: int = 0  # the commands have a flag of this name


class Windy(SlopeRunner):
    options_model = WindyOptions


@pytest.fixture
def chosen(grovegym, monkeypatch):
    """The options that a command line gives the game."""
    made = []
    entry = registry.Entry("windy", "test/Windy-v0", "windy", 10)
    load = registry.load_game
    monkeypatch.setitem(registry.GAMES, "windy", entry)
    monkeypatch.setattr(
        registry, "load_game", lambda name: Windy if name == "windy" else load(name)
    )
    read = Variety.read
    monkeypatch.setattr(
        Variety, "read", lambda game, given: made.append(given) or read(game, given)
    )

    def run(line, *more):
        grovegym(f"rules {line}", *more)
        return made[-1].model_dump(exclude_defaults=True)

    return run


@pytest.mark.parametrize(
    ("line", "options"),
    [
        ("windy --wind 1.5 --night", {"wind": 1.5, "night": True}),
        ("--night --wind=2 windy", {"wind": 2, "night": True}),
        ("windy --option reward=sparse --option night=true", {"reward": "sparse", "night": True}),
        ("windy --weather 1 --motto 007", {"weather": "1", "motto": "007"}),
        ("windy --tag a --option tags=b", {"tags": ["a", "b"]}),
        ('windy --option tags=["a","b"]', {"tags": ["a", "b"]}),
        ("windy --gusts 1,2 --option seed=4 --seed 5", {"gusts": (1, 2), "seed": 4}),
        ("windy --obs-type pixels --obs-size 32", {"obs_type": "pixels", "obs_size": (32, 32)}),
        (
            "windy --option obs-type=pixels --option obs_size=[32,48]",
            {"obs_type": "pixels", "obs_size": (32, 48)},
        ),
    ],
)
def test_any_option_can_be_typed(chosen, line, options):
    assert chosen(line) == options


def test_printed_arguments_choose_the_same_again(chosen):
    options = {"wind": 0.5, "motto": "a = b", "night": True, "gusts": (3,), "tags": ["x", "y z"]}
    options |= {"seed": 7, "difficulty": (2, 4), "obs_type": "pixels", "greyscale": True}
    assert chosen("windy", *as_arguments(WindyOptions, options)) == options


@pytest.mark.usefixtures("chosen")
def test_help_offers_only_the_games_own_flags(grovegym):
    flags = {"windy": "--wind", "leaf-leap": "--difficulty", "grove-guard": "--bar"}
    shown = {game: grovegym(f"eval {game} --help") for game in [*flags, ""]}
    assert all(flag in shown[game] for game, flag in flags.items())
    assert "Tiles a second." in shown["windy"]
    assert "--bar" not in shown["leaf-leap"] + shown[""]
    assert "--difficulty" not in shown["grove-guard"] + shown[""]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("solve leaf-leap --level a.txt --level b.txt", "--level is given 2 times"),
        ("solve leaf-leap --brief --full", "--brief or --full is given 2 times"),
        ("eval leaf-leap --agent random --agent=scripted", "--agent is given 2 times"),
        ("eval leaf-leap --reward score --option reward=sparse", "reward is given twice"),
        ("train leaf-leap --out x --steps 5 --param steps=6", "steps is given twice"),
        ("balance levers leaf-leap --vary gravity=1:2 --vary gravity=2:3", "given twice"),
        ("eval leaf-leap --option rewrd=sparse", "did you mean 'reward'"),
        ("eval leaf-leap --option gravity=3", "use --set"),
        ("eval leaf-leap --option reward", "expected KEY=VALUE"),
        ("eval leaf-leap --option reward=much", "choose from gentle, shaped"),
        ("eval leaf-leap --bar dart", "--bar: Leaf Leap has no such option"),
        ("eval leaf-lep --difficulty 3", "did you mean 'leaf-leap'"),
    ],
)
def test_a_mistake_is_named(grovegym, line, message):
    assert message in grovegym(line, status=2)


def test_vary_takes_a_quoted_name_with_an_equals_sign(grovegym, tmp_path):
    rules = grovegym("rules grove-guard").replace("[towers.cannon]", '[towers."a=b"]')
    (tmp_path / "rules.toml").write_text(rules, "utf-8")
    line = 'balance sweep grove-guard --agent mixed --json --vary towers."a=b".cost=50:60:2 --rules'
    rows = grovegym(line, tmp_path / "rules.toml")["rows"]
    assert [row['towers."a=b".cost'] for row in rows] == [50, 60]


def test_solve_takes_every_level_of_a_folder_and_says_what_it_drew(grovegym, tmp_path):
    (tmp_path / "a.txt").write_text("P" + "." * 30 + "F\n#" + "." * 30 + "#")
    (tmp_path / "b.txt").write_text("P..F\n####")
    told = grovegym("solve leaf-leap --json --level", tmp_path, status=1)
    verdicts = [(each["level"][-5:], each["verdict"]) for each in told["results"]]
    assert verdicts == [("a.txt", "impossible"), ("b.txt", "solved")]
    assert "drawn: gravity = 1" in grovegym("solve leaf-leap --brief --randomize gravity=1800:1900")
