"""The WebAssembly, run by Node.js, against the same kernels compiled for this machine."""

import base64
import hashlib
import importlib
import json
import shutil
import subprocess
import threading
from pathlib import Path
from unittest.mock import patch

import numpy as np
import pytest
from llvmlite import binding

from grovegym import registry
from grovegym.engine.compiler import wasm
from grovegym.engine.jit import kernel
from grovegym.env import GameEnv
from grovegym.errors import InputError
from grovegym.render.canvas import SCREEN
from grovegym.render.drawing import paint
from grovegym.web import module
from grovegym.web.bundle import Bundle
from grovegym.web.hud import add_game, compile_ahead
from random_defences import designed_rules, random_rules
from random_levels import (
    LEAP_RANGES,
    PIECE_RANGES,
    RUNNER_RANGES,
    SLOPES,
    any_moves,
    any_physics,
    climbing_level,
    cramped_level,
    piece_rubble,
)

pytestmark = pytest.mark.skipif(not shutil.which("node"), reason="needs Node.js")

STEPS, WIDTH, HEIGHT = 250, 81, 61  # the picture's size is also in episodes.js


def generated(ranges):
    def options(seed, random):
        rules = any_physics(random, ranges, chance=seed % 3 / 5)
        return {"difficulty": int(random.integers(1, 12)), "rules": rules}

    return options


def with_pieces(seed, random):
    level = (piece_rubble, cramped_level, climbing_level)[seed % 3](random)
    rules = any_physics(random, PIECE_RANGES) | {"start_lives": 9, "extended": True}
    return {"level": level, "rules": rules}


def with_moves(seed, random):
    options = with_pieces(seed, random)
    return options | {"rules": options["rules"] | any_moves(random, options["level"])}


def on_slopes(seed, random):
    level = {"level": cramped_level(random, SLOPES)} if seed % 2 else {}
    return level | {"rules": any_physics(random, RUNNER_RANGES, chance=0.2)}


def defence(seed, random):
    return {"rules": random_rules(seed)} if seed % 3 else designed_rules(seed)


CASES = [  # 330 in all
    ("leaf-leap", 40, generated(LEAP_RANGES)),
    ("leaf-leap-campaign", 10, generated({})),
    ("leaf-leap", 80, with_pieces),
    ("leaf-leap", 30, with_moves),
    ("leaf-leap-quest", 20, lambda seed, random: {}),
    ("slope-runner", 40, on_slopes),
    ("grove-guard", 70, defence),
    ("grove-guard-live", 40, defence),
]


def play(env, seed, random):
    """Random actions, which are mostly legal and often repeated. Returns them and the digests."""
    env.reset(seed=seed)
    states, masks, actions = hashlib.sha256(env.batch.row(0)), hashlib.sha256(), []
    verbs = np.array([name.split()[0] for name in env.game.action_names])
    for _ in range(STEPS):
        masks.update(mask := env.action_masks())
        if not actions or env.game.refuses_actions or random.random() < 0.3:
            allowed = mask | (random.random() < 0.05)
            allowed &= verbs == random.choice(np.unique(verbs[allowed]))
            action = int(random.choice(np.flatnonzero(allowed)))
        actions.append(action)
        has_ended = env.step(action)[2]
        states.update(env.batch.row(0))
        if has_ended:
            break
    picture = np.zeros((HEIGHT, WIDTH, 3), np.uint8)
    paint(env.game, env.batch.row(0), picture, (0, 0, WIDTH, HEIGHT), SCREEN)
    return actions, (states.hexdigest(), masks.hexdigest(), picture)


def check_in_node(envs):
    """The state after every step, and every mask, are the same to the byte."""
    bundle, jobs, expected = Bundle(), [], []
    for number, env in enumerate(envs):
        seed = number if number % 5 else 2**64 - 1 - number
        actions, outcome = play(env, seed, np.random.default_rng(number))
        job = {"game": add_game(bundle, env), "seed": str(seed), "actions": actions}
        jobs.append(job | {"byTicks": number % 4 < 2})
        expected.append(outcome)
    command = ["node", Path(__file__).with_name("episodes.js")]
    said = subprocess.check_output(command, input=bundle.packed(jobs), text=True, timeout=300)
    for got, (states, masks, picture) in zip(json.loads(said), expected, strict=True):
        assert (got["states"], got["masks"]) == (states, masks)
        rgba = np.frombuffer(base64.b64decode(got["picture"]), np.uint8).reshape(HEIGHT, WIDTH, 4)
        assert (rgba[..., 3] == 255).all()
        assert abs(rgba[..., :3] - picture.astype(int)).max() <= 1  # sin's last bit may differ


@pytest.mark.filterwarnings("ignore::grovegym.errors.ReadingWarning")
@pytest.mark.parametrize(
    ("name", "count", "options_of"), CASES, ids=[f"{n}-{c}" for n, c, _ in CASES]
)
def test_episodes_are_the_same_to_the_byte(name, count, options_of):
    envs = []
    for seed in range(count):
        random = np.random.default_rng(seed)
        more = {"sticky": 0.25 * (seed % 7 == 3), "frame_skip": [None, 1, 9][seed % 3]}
        envs.append(GameEnv(registry.find(name).entry_point, **more | options_of(seed, random)))
    check_in_node(envs)


@pytest.mark.usefixtures("acorn_catch")
def test_another_packages_game():
    check_in_node([GameEnv(registry.find("acorn-catch").entry_point) for _ in range(4)])


KERNEL_FILE = """
import numpy as np
from grovegym.engine.compiler.wasm import Export
from grovegym.engine.jit import kernel

@kernel
def answer(row, shared, items, a, b, c):
    return {}

def exports():
    return {{"answer": Export(answer, np.uint8)}}
"""


def test_a_helper_that_numba_has_cached_for_the_host_is_lowered_again(tmp_path, monkeypatch):
    """Its code for the host would take a pointer to be 8 bytes long."""
    helper = "import numba\n@numba.njit(cache=True)\ndef second(row): return row[1] + len(row)\n"
    source = helper + KERNEL_FILE.format("second(row[:2])")
    monkeypatch.syspath_prepend(tmp_path)
    (tmp_path / "helped_kernel.py").write_text(source)
    own = importlib.import_module("helped_kernel")
    assert own.second(np.arange(3, dtype=np.uint8)) == 1 + 3
    (file := tmp_path / "own.wasm").write_bytes(wasm.wasm_module(own.exports, "helper_test"))
    program = """
        const memory = new WebAssembly.Memory({ initial: 4 });
        const stack = new WebAssembly.Global({ value: "i32", mutable: true }, 131072);
        const table = new WebAssembly.Table({ initial: 0, element: "anyfunc" });
        const env = { __linear_memory: memory, __stack_pointer: stack };
        env.__indirect_function_table = table;
        const code = new WebAssembly.Module(require("fs").readFileSync(process.argv[1]));
        const { answer } = new WebAssembly.Instance(code, { env }).exports;
        new Uint8Array(memory.buffer).set([5, 70, 9], 200000);
        console.log(answer(200000, 3, 0, 0, 0, 0, 0, 0, 0));
    """
    assert int(subprocess.check_output(["node", "-e", program, file])) == 70 + 2


def test_a_module_is_cached_until_it_is_damaged_or_its_code_changes(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(tmp_path)
    (source := tmp_path / "own_kernel.py").write_text(KERNEL_FILE.format("a + 1"))
    own = importlib.import_module("own_kernel")
    with patch.object(subprocess, "Popen", wraps=subprocess.Popen) as child:
        first = wasm.wasm_module(own.exports, "cache_test")
        child.reset_mock()
        assert wasm.wasm_module(own.exports, "cache_test") == first
        assert child.call_count == 0
        monkeypatch.setattr(Path, "read_bytes", lambda path: b"damaged")
        source.write_text(KERNEL_FILE.format("a + 22"))
        with pytest.raises(InputError, match="its code has changed since it was imported"):
            wasm.wasm_module(own.exports, "cache_test")
    monkeypatch.undo()
    monkeypatch.syspath_prepend(tmp_path)
    second = wasm.wasm_module(importlib.reload(own).exports, "cache_test")
    assert first[:4] == second[:4] == b"\0asm"
    assert first != second


def test_kernels_that_no_other_process_can_import_are_explained():
    answer = kernel(lambda row, shared, items, a, b, c: 0)
    with pytest.raises(InputError, match="define it in a module"):
        wasm.wasm_module(lambda: {"answer": wasm.Export(answer, np.uint8)}, "local_test")


def test_a_page_uses_the_module_that_was_compiled_ahead(monkeypatch):
    env, started = GameEnv(registry.find("slope-runner").entry_point), threading.Event()
    monkeypatch.setattr(module, "_MODULES", {})
    with patch.object(module, "wasm_module", side_effect=lambda *_: started.set() or b"") as made:
        compile_ahead(env.game)
        assert started.wait(30)
        add_game(Bundle(), env)
    assert made.call_count == 1


def test_a_kernels_own_helper_is_not_taken_for_another_of_its_name():
    """Numba numbers its helpers anew in each process, and a cached kernel comes from another."""
    caller = """
        declare i32 @helper()
        define i32 @main() {
            %result = call i32 @helper()
            ret i32 %result
        }"""
    helpers = ["define internal i32 @helper() { ret i32 1 }", "define i32 @helper() { ret i32 2 }"]
    linked = wasm._link(binding.parse_assembly(caller), [*map(binding.parse_assembly, helpers)])
    assert "ret i32 2" in str(linked.get_function("helper"))
