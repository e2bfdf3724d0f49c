"""What `bench --only commands` times."""

from typing import NamedTuple

PYTHON = "python "  # begins a line of Python. Any other line is the arguments of `grovegym`.
NOT_TIMED = "play", "bench", "baselines"  # one waits for a person, and two are benchmarks


class Case(NamedTuple):
    name: str
    small: str  # its lines run one after another, each in a new process
    large: str = ""
    prepare: str = ""  # writes the input files, untimed


def _python(code: str) -> str:
    return f"{PYTHON}import gymnasium as gym, grovegym, grovegym_agents as agents; {code}"


def _sized(name: str, line: str, small: object, large: object, prepare: str = "") -> Case:
    return Case(name, line.format(small), line.format(large), prepare)


# Levels and rules that nothing was tuned on.
_MAZE = "level leaf-leap-quest --seed 4711 --difficulty 3 --out maze.txt"
_MAP = "level grove-guard --level random --seed 4711 --out map.toml"
_ON_MAP = "grove-guard --level map.toml --set hp_growth=1.31 --set towers.dart.cost=55"
_LEAP = "leaf-leap --set gravity=2150 --set run_speed=270"
_PACK = "\n".join(f"level leaf-leap --seed {n} --difficulty 3 --out pack/{n}.txt" for n in range(6))
_ATTEMPTS = "eval leaf-leap --agent novice --episodes 20 --record attempts"
_RUN = "train slope-runner --steps 8000 --out run"
_STEPS = "e.reset(seed=0); a = e.action_space.sample(); [e.step(a) for _ in range({})]"

FIRST_DAY = """\
balance tutorial
eval leaf-leap --agent pretrained --episodes 1000
solve leaf-leap --level summit
eval leaf-leap --level summit --agent average --episodes 50
watch leaf-leap --level summit --video summit.mp4
train leaf-leap --out run
eval leaf-leap-quest --agent pretrained --episodes 200
eval grove-guard --agent expert --episodes 50
eval grove-guard --agent planner --episodes 1
balance report grove-guard --out report.html"""

CASES = (
    Case("first day", FIRST_DAY),
    Case("compile", "compile"),
    Case("list", "list"),
    Case("rules", "rules grove-guard --rules wilds"),
    _sized("level", "level leaf-leap-quest --difficulty {} --out level.png", 3, 30),
    _sized("eval network", "eval leaf-leap --agent pretrained --episodes {}", 20, 2000),
    _sized(
        "eval bot", "eval leaf-leap --level maze.txt --agent average --episodes {}", 5, 200, _MAZE
    ),
    _sized("eval defence", f"eval {_ON_MAP} --agent expert --episodes {{}}", 5, 200, _MAP),
    _sized("solve levels", f"solve {_LEAP} --levels {{}}", 5, 1000),
    Case("solve maze", "solve leaf-leap --level maze.txt", prepare=_MAZE),
    Case("solve defence", f"solve {_ON_MAP}", prepare=_MAP),
    _sized("watch video", f"watch {_LEAP} --video run.mp4 --difficulty {{}}", 1, 20),
    _sized("watch page", f"watch {_LEAP} --page run.html --difficulty {{}}", 1, 20),
    Case("web", "web leaf-leap --out a.html", "web leaf-leap pack --out a.html", _PACK),
    Case(
        "replay",
        "replay run.json --check",
        prepare=f"watch {_LEAP} --page a.html --record run.json",
    ),
    _sized("collect", f"collect {_LEAP} --dataset bench/leap-v0 --episodes {{}}", 5, 500),
    _sized("train", f"train {_LEAP} --out run --steps {{}}", 8000, 3_000_000),
    _sized("scores", "scores run --episodes {}", 20, 2000, _RUN),
    _sized("generate", f"generate {_LEAP} --count {{}}", 4, 40),
    Case("balance tutorial", "balance tutorial"),
    Case("balance check", "balance check balanced"),
    _sized("balance compare", "balance compare grove-guard classic wilds --episodes {}", 20, 500),
    _sized("balance sweep", f"balance sweep {_ON_MAP} --vary start_gold=80:200:{{}}", 2, 20, _MAP),
    _sized("balance levers", "balance levers slope-runner --samples {}", 16, 128),
    _sized("balance tune", "balance tune balanced --out tuned.toml --trials {}", 3, 30),
    _sized("balance exploits", f"balance exploits {_ON_MAP} --effort {{}}", 0.25, 1, _MAP),
    Case(
        "balance fix",
        "balance fix leaf-leap --level pack/0.txt --win-rate 0.3:0.5 --out a.txt",
        prepare=_PACK,
    ),
    Case("balance fit", "balance fit attempts --out player.toml", prepare=_ATTEMPTS),
    _sized(
        "balance pack", "balance pack leaf-leap pack --out a.html --episodes {}", 20, 500, _PACK
    ),
    Case("balance report defence", f"balance report {_ON_MAP} --out a.html", prepare=_MAP),
    Case(
        "balance report maze",
        "balance report leaf-leap --level maze.txt --out a.html",
        prepare=_MAZE,
    ),
    _sized(
        "python make",
        _python(f"e = gym.make('grovegym/SlopeRunner-v1').unwrapped; {_STEPS}"),
        1,
        10**6,
    ),
    _sized(
        "python make_vec",
        _python(f"e = gym.make_vec('grovegym/LeafLeap-v1', 1024); {_STEPS}"),
        1,
        10**4,
    ),
    _sized(
        "python evaluate", _python("agents.evaluate('pretrained', 'slope-runner', {})"), 20, 2000
    ),
    Case("python watch", _python("agents.watch(gym.make('grovegym/SlopeRunner-v1')).html()")),
)
