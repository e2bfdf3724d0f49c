"""The disk cache, in fresh processes. A toy stands in for a game, to keep compiling short."""

import ast
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import grovegym
from grovegym.engine.compiler.cache import CacheFiles
from grovegym.engine.compiler.digest import CodeDigest

LOOP = """
from numba.core.event import install_recorder
from grovegym.engine.jit import compiled
from helper import answer

def loop():
    return answer()

with install_recorder("numba:compile") as compiles:
    print(compiled(loop)(), "compiled" if compiles.buffer else "cached")
"""
HELPER = """
import enum, math, numba, numpy as np
from numba.extending import intrinsic, overload, register_jitable
from grovegym.engine.hardware import choose
from grovegym.engine.jit import kernel
{}

@kernel
def answer():
    return {}
"""
# What a kernel may use, with an edit at each `?`; how it is used; and whether that can be cached.
EDITS = {
    "constant": ("FACTOR = ?", "FACTOR", True),
    "njit": ("@numba.njit\ndef f(): return ?", "f()", True),
    "njit signature": ("f = numba.njit('int%d(int64)' % (8 * ?))(lambda x: x)", "f(257)", True),
    "vectorize": ("f = numba.vectorize(['int64(int64)'])(lambda x: ?)", "f(0)", True),
    "enum": ("class Size(enum.IntEnum): BIG = ?", "Size.BIG.value", True),
    "enum member": ("SIZE = enum.IntEnum('Size', 'A B')(?)", "SIZE.value", True),
    "library function": ("f = (None, math.floor, math.ceil)[?]", "f(1.5)", True),
    "array": ("TABLE = np.array([?])", "TABLE[0]", True),
    "intrinsic": (
        "def emit(c, b, s, a): return c.get_constant(numba.int64, ?)\n"
        "f = intrinsic(lambda c: (numba.int64(), emit))",
        "f()",
        True,
    ),
    "overload": ("def f(): pass\noverload(f)(lambda: lambda: ?)", "f()", False),
}
STRAY_INDEX = """
import numpy as np
from grovegym.engine.jit import compiled, inlined

@inlined
def past_the_end(items):
    return items[len(items)]

def loop(items):
    return past_the_end(items)

compiled(loop)(np.zeros(3))
"""


@pytest.fixture(params=["0", "1"], ids=["internals", "plain"])
def run(tmp_path, request, monkeypatch):
    for name in [name for name in os.environ if name.startswith("NUMBA_")]:
        monkeypatch.delenv(name)
    monkeypatch.setenv("GROVEGYM_PLAIN_NUMBA", request.param)

    def run_toy(defined="", used="11", first="", **variables):
        (tmp_path / "toy.py").write_text(first + LOOP)
        (tmp_path / "helper.py").write_text(HELPER.format(defined, used))
        done = subprocess.run(
            [sys.executable, "-B", "toy.py"],
            cwd=tmp_path,
            env=os.environ | variables,
            capture_output=True,
            text=True,
        )
        assert done.returncode == 0, done.stderr
        run_toy.stderr = done.stderr
        return done.stdout.strip()

    return run_toy


def test_the_cache_is_used_until_a_helper_in_another_file_changes(run, tmp_path):
    assert [run(), run(), run(used="22")] == ["11 compiled", "11 cached", "22 compiled"]
    assert len(list(tmp_path.glob("__pycache__/*.nbi"))) == 1


@pytest.mark.parametrize("kind", EDITS)
def test_the_digest_sees_an_edit_to_anything_that_a_kernel_uses(kind):
    defined, used, can_cache = EDITS[kind]

    def digest(edit):
        helper = {"__name__": "helper"}
        exec(HELPER.format(defined.replace("?", edit), used), helper)
        return CodeDigest(helper["answer"])

    assert digest("1").is_complete == can_cache
    assert str(digest("1")) == str(digest("1"))
    assert (str(digest("1")) != str(digest("2"))) == can_cache


@pytest.mark.parametrize("kind", ["njit", "overload"])
def test_an_edited_helper_runs_its_new_code(run, kind):
    defined, used, _ = EDITS[kind]
    assert [run(defined.replace("?", edit), used)[0] for edit in "12"] == ["1", "2"]


def test_a_thing_that_the_digest_cannot_describe_is_an_error():
    helper = {"__name__": "helper"}
    exec(HELPER.format("class Sizes: BIG = 1\nSIZES = Sizes()", "SIZES.BIG"), helper)
    with pytest.raises(TypeError, match="answer uses SIZES, and a change to a Sizes"):
        CodeDigest(helper["answer"])


@pytest.mark.parametrize("run", ["0"], indirect=True)
def test_an_edit_to_our_own_compiler_is_seen(run, tmp_path):
    shutil.copytree(
        Path(grovegym.__file__).parent,
        tmp_path / "grovegym",
        ignore=shutil.ignore_patterns("__pycache__"),
    )
    assert run(used="choose(True, 1, 2)") == "1 compiled"
    source = tmp_path / "grovegym/engine/compiler/internals/instructions.py"
    source.write_text(source.read_text().replace("for at in (1, 2)", "for at in (2, 1)"))
    assert run(used="choose(True, 1, 2)") == "2 compiled"


def test_damage_to_the_cache_costs_one_compile(run, tmp_path):
    run()
    damages = {
        "nbi": lambda whole: b"",
        "nbc": lambda whole: whole[:600] + bytes(400) + whole[1000:],
        "nbs": lambda whole: whole[: len(whole) // 2],
    }
    for suffix, damage in damages.items():
        (file,) = tmp_path.glob(f"__pycache__/*.{suffix}")
        file.write_bytes(damage(file.read_bytes()))
        assert run() == "11 compiled"
    assert run() == "11 cached"


def test_a_disk_that_fills_while_compiling_stops_nothing(run):
    no_room = "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))"
    assert [run(first=no_room), run(), run()] == ["11 compiled", "11 compiled", "11 cached"]


def test_works_with_no_writable_folder(run, tmp_path):
    # Permissions do not stop root, but no one can make a folder where a file is.
    blocker = tmp_path / "__pycache__"
    blocker.touch()
    assert run(HOME=str(blocker), XDG_CACHE_HOME=str(blocker)) == "11 compiled"
    assert not list(tmp_path.rglob("*.nbi"))


@pytest.mark.parametrize("folder", ["", "chosen"], ids=["beside the source", "NUMBA_CACHE_DIR"])
def test_a_filled_cache_works_read_only(run, tmp_path, folder):
    # Permissions do not stop root, so the toy refuses its own writes.
    read_only = (
        "import os, sys, numba\n"
        "def refuse(event, given):\n"
        "    writes = event == 'open' and given[2] & (os.O_WRONLY | os.O_RDWR)\n"
        "    if writes or event in ('os.mkdir', 'os.remove', 'os.rename'):\n"
        "        raise OSError(30, 'Read-only file system')\n"
        "if 'READ_ONLY' in os.environ: sys.addaudithook(refuse)\n"
    )
    place = {"NUMBA_CACHE_DIR": str(tmp_path / folder)} if folder else {}
    assert run(first=read_only, **place) == "11 compiled"
    assert run(first=read_only, READ_ONLY="1", **place) == "11 cached"
    assert run(first=read_only, used="22", READ_ONLY="1", **place) == "22 compiled"


@pytest.mark.parametrize("run", ["0"], indirect=True)
def test_generic_code_serves_another_processor(run):
    host = (
        "from llvmlite import binding; import os\n"
        "binding.get_host_cpu_name = lambda: os.environ['HOST']\n"
    )
    runs = [run(first=host, HOST=name, NUMBA_CPU_NAME="generic") for name in ("one", "other")]
    assert runs == ["11 compiled", "11 cached"]


def test_many_processes_may_start_at_once_on_an_empty_cache(run, tmp_path):
    run()
    shutil.rmtree(tmp_path / "__pycache__")
    command = [sys.executable, "-B", "toy.py"]
    processes = [subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE) for _ in range(3)]
    assert [process.communicate()[0].split()[0] for process in processes] == [b"11"] * 3
    assert run().startswith("11")


def test_two_processors_that_save_at_once_each_get_their_own_code(run, tmp_path):
    """The second starts and saves between the first's index and its code."""
    race = (
        "import os, subprocess, sys\n"
        "from numba.core.caching import IndexDataCacheFile as File\n"
        "save_index = File._save_index\n"
        "def after_the_other(*given):\n"
        "    save_index(*given)\n"
        "    other = os.environ | {'NUMBA_CPU_NAME': 'generic'}\n"
        "    subprocess.run([sys.executable, '-B', 'toy.py'], env=other, check=True)\n"
        "if 'RACE' in os.environ and os.environ.pop('RACE'): File._save_index = after_the_other\n"
    )
    assert run(first=race, RACE="1").split() == ["11", "compiled"] * 2
    assert len(list(tmp_path.glob("__pycache__/*.nbc"))) == 2
    assert [run(first=race), run(first=race, NUMBA_CPU_NAME="generic")] == ["11 cached"] * 2


@pytest.mark.parametrize("run", ["1"], indirect=True)
@pytest.mark.parametrize(
    "other",
    [
        "import numba; numba.config.CPU_NAME, numba.config.CPU_FEATURES = 'generic', ''",
        "import numba; numba.__version__ = '0.99.0'",
        "import sys, numba; sys.implementation.cache_tag = 'cpython-399'",
    ],
    ids=["processor", "numba", "python"],
)
def test_another_machine_with_other_code_deletes_nothing_of_ours(run, other):
    assert [run(), run(first=other, used="22"), run()] == [
        "11 compiled",
        "22 compiled",
        "11 cached",
    ]


@pytest.mark.parametrize("run", ["0"], indirect=True)
def test_an_index_that_points_at_another_signatures_code_is_not_believed(run, tmp_path):
    both = (
        "from grovegym.engine.jit import compiled\n"
        "@compiled\ndef half(x): return x / 2\n"
        "print(half(3), half(2.5))\n"
    )
    assert run(first=both).split()[:2] == ["1.5", "1.25"]
    first, second = sorted(tmp_path.glob("__pycache__/*half*.nbc"))
    second.write_bytes(first.read_bytes())
    (index,) = tmp_path.glob("__pycache__/*half*.nbi")
    CacheFiles(index.parent, "half", index.name.split(".")[1].partition("-")[0]).seal()
    assert run(first=both).split()[:2] == ["1.5", "1.25"]


@pytest.mark.parametrize("run", ["0"], indirect=True)
def test_an_equal_closure_that_pickles_differently_is_not_compiled_again(run, tmp_path):
    closure = (
        "import os\n"
        "from grovegym.engine.jit import compiled\n"
        "def loop_over(pairs):\n    def first(): return pairs[1][0]\n    return compiled(first)\n"
        "pair = (1, 2)\n"
        "loop_over((pair, pair if 'SAME' in os.environ else tuple([1, 2])))()\n"
    )
    run(first=closure, SAME="1")
    run(first=closure)
    assert len(list(tmp_path.glob("__pycache__/*first*.nbc"))) == 1


def test_compiling_is_announced_only_when_it_happens(run):
    unused = (
        "import logging; logging.basicConfig(level='INFO')\n"
        "from grovegym.engine.jit import compiled\n"
        "@compiled\ndef never_called(): pass\n"
    )
    for times in 1, 0:
        run(first=unused)
        assert run.stderr.count("Compiling") == run.stderr.count("game's loop loop") == times


@pytest.mark.parametrize(("run", "times"), [("0", 1), ("1", 0)], indirect=["run"])
def test_the_slower_path_is_told_once_unless_it_was_chosen(run, times):
    newer = (
        "import numba; numba.__version__ = '0.99.0'\n"
        "from grovegym.engine.jit import compiled\n"
        "@compiled\ndef another(): pass\n"
        "from grovegym_cli.app import app; app(['--version'], standalone_mode=False)\n"
    )
    assert run(first=newer).splitlines()[1].startswith("Numba 0.99.0: the slower plain path")
    assert run.stderr.count("the slower plain path") == times


@pytest.mark.parametrize("run", ["0"], indirect=True)
def test_an_untested_numba_is_used_without_its_internals(run):
    newer = (
        "import numba.core.codegen, atexit, sys\n"
        "numba.__version__ = '0.99.0'\n"
        "del numba.core.codegen.JITCodeLibrary\n"
        "atexit.register(lambda: print('grovegym.engine.compiler.internals' in sys.modules))"
    )
    assert run(first=newer).split() == ["11", "compiled", "False"]


def test_only_the_internals_folder_imports_numbas_internals():
    sources = (Path(grovegym.__file__).parent / "engine/compiler").glob("*.py")
    nodes = [node for source in sources for node in ast.walk(ast.parse(source.read_text()))]
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {each.name for node in nodes if isinstance(node, ast.Import) for each in node.names}
    optional = "numba.core.compiler_lock", "numba.core.caching"  # only if they are there
    assert {m for m in modules if m.startswith("numba")} == {"numba", "numba.extending", *optional}


def test_bounds_checking_reaches_into_kernels(tmp_path):
    (tmp_path / "toy.py").write_text(STRAY_INDEX)
    environment = os.environ | {"NUMBA_BOUNDSCHECK": "1"}
    done = subprocess.run(
        [sys.executable, "toy.py"], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert "IndexError" in done.stderr


def test_a_cached_game_starts_without_numbas_compiler():
    first_step = (
        "import sys, grovegym, gymnasium; env = gymnasium.make('grovegym/SlopeRunner-v0'); "
        "env.reset(); env.step(0); print('numba.np.arraymath' in sys.modules)"
    )
    environment = os.environ | {"GROVEGYM_PLAIN_NUMBA": "0"}
    command = [sys.executable, "-c", first_step]
    runs = [subprocess.check_output(command, env=environment) for _ in range(2)]
    assert runs[-1].split() == [b"False"]


def test_a_kernel_that_moves_to_another_module_is_compiled_anew(tmp_path):
    (tmp_path / "loop.py").write_text(LOOP)
    for module in ("first", "second"):
        (tmp_path / "helper.py").write_text(f"from {module} import answer")
        (tmp_path / f"{module}.py").write_text(HELPER.format("", "math.floor(7.5)"))
        printed = subprocess.check_output([sys.executable, "-B", "loop.py"], cwd=tmp_path)
        assert printed.split() == [b"7", b"compiled"]
        (tmp_path / f"{module}.py").unlink()


KEPT = """
from typing import NamedTuple
from numba.core.event import install_recorder
from grovegym.engine.compiler import notices
from grovegym.engine.jit import compiled, kernel, separate

Pair = NamedTuple("Pair", [(name, int) for name in "{fields}"])

@kernel
def one(): return {one}
@kernel
def two(): return 2
@kernel
def apply(chosen): return chosen()
@kernel
def low(pair): return min(pair.a, 7)
@kernel
def high(pair): return max(pair.a, 7)
@separate
def large(number): return number + one()

def {loop}(): return {body}

with install_recorder("numba:run_pass") as passes:
    print(compiled({loop})(), *sorted(
        {{each.data["qualname"] for _, each in passes.buffer}} & {{"one", "two", "low", "high"}}
    ))
"""


@pytest.fixture
def run_kept(tmp_path):
    """Gives a loop's result, and then the kernels that had to be lowered for it."""

    def run_loop(loop, body, one=1, fields="ab"):
        (tmp_path / "toy.py").write_text(KEPT.format(loop=loop, body=body, one=one, fields=fields))
        variables = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "GROVEGYM_PLAIN_NUMBA": "0"}
        command = [sys.executable, "-B", "toy.py"]
        printed = subprocess.check_output(command, cwd=tmp_path, env=os.environ | variables)
        return printed.decode().strip()

    return run_loop


def test_another_process_and_loop_reuse_a_kernel_until_it_is_edited_or_damaged(run_kept, tmp_path):
    assert run_kept("first", "apply(one)") == "1 one"
    assert run_kept("second", "apply(one) + 10 * apply(two)") == "21 two"
    assert run_kept("second", "apply(one) + 10 * apply(two)", one=3) == "23 one"
    (file,) = tmp_path.glob("cache/*/kernels.*/one.*")
    file.write_bytes(file.read_bytes()[:-9] + bytes(9))
    assert run_kept("third", "apply(one) + 10 * apply(two)", one=3) == "23 one"


def test_a_separate_kernel_becomes_machine_code_once(run_kept, tmp_path):
    assert run_kept("first", "large(2)") == "3 one"
    (file,) = tmp_path.glob("cache/*/kernels.*/code*large.*")
    made = file.stat().st_mtime_ns
    assert run_kept("second", "large(5)") == "6"
    assert file.stat().st_mtime_ns == made
    shutil.rmtree(file.parent)
    assert run_kept("second", "large(5)") == "6"  # the loop's own file has it too
    assert run_kept("third", "large(5)", one=3) == "8 one"
    assert run_kept("third", "large(5)", one=4) == "9 one"
    assert len(list(file.parent.glob("code*"))) == 1


HELPED = """
import os
import numpy as np
from numba.core.event import install_recorder
from grovegym.engine.compiler import notices
from grovegym.engine.jit import compiled, kernel, separate

notices.MAY_FORK = True
{kernels}
@kernel
def mislabelled(x) -> None: return x[0], 2.0, 3.0
@separate
def later(x):
    mislabelled(x)
    x[0] *= 2

def first(x): {calls}
def second(x): later(x)

compiled(first, sequel=second)(x := np.zeros(1))
os.waitid(os.P_ALL, 0, os.WEXITED | os.WNOWAIT)
with install_recorder("numba:run_pass") as passes:
    compiled(second)(x)
print(x[0], *sorted({{each.data["qualname"].split("_")[0] for _, each in passes.buffer}}))
"""


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
def test_a_helper_compiles_what_will_be_needed_next(tmp_path):
    kernels = "".join(f"@kernel\ndef add{n}(x): x[0] += {n}\n" for n in range(21))
    calls = "; ".join(f"add{n}(x)" for n in range(21))
    (tmp_path / "toy.py").write_text(HELPED.format(kernels=kernels, calls=calls))
    variables = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "GROVEGYM_PLAIN_NUMBA": "0"}
    command = [sys.executable, "-B", "toy.py"]
    printed = subprocess.check_output(command, cwd=tmp_path, env=os.environ | variables, text=True)
    assert printed.split() == [str(2.0 * sum(range(21))), "second"]


@pytest.mark.skipif(sys.platform != "linux", reason="it forks")
def test_a_launcher_that_ignores_its_children_does_not_break_a_compile(tmp_path):
    kernels = "".join(f"@kernel\ndef add{n}(x): x[0] += {n}\n" for n in range(21))
    source = HELPED.format(kernels=kernels, calls="; ".join(f"add{n}(x)" for n in range(21)))
    ignoring = "import signal; signal.signal(signal.SIGCHLD, signal.SIG_IGN)\n"
    ending = "compiled(first)(x := np.zeros(1)); print(x[0])"
    (tmp_path / "toy.py").write_text(ignoring + source.partition("compiled(first")[0] + ending)
    variables = {"NUMBA_CACHE_DIR": str(tmp_path / "cache"), "GROVEGYM_PLAIN_NUMBA": "0"}
    command = [sys.executable, "-B", "toy.py"]
    printed = subprocess.check_output(command, cwd=tmp_path, env=os.environ | variables, text=True)
    assert float(printed) == sum(range(21))


def test_kernels_from_different_processes_keep_their_own_helpers_and_fields(run_kept):
    assert [run_kept(f"of_{name}", f"{name}(Pair(4, 9))") for name in ("low", "high")] == [
        "4 low",
        "7 high",
    ]
    assert run_kept("both", "low(Pair(4, 9)), high(Pair(4, 9))") == "(4, 7)"
    assert run_kept("swapped", "high(Pair(4, 9))", fields="ba") == "9 high"


@pytest.mark.parametrize("run", ["0"], indirect=True)
def test_a_bar_moves_while_a_loop_compiles(run):
    bar = (
        "from contextlib import nullcontext\n"
        "from grovegym.engine.compiler.notices import BARS\n"
        "BARS.append(lambda label, total: nullcontext(lambda done: print(done / total)))\n"
    )
    *shares, _, _ = run("@kernel\ndef f(): return 11", "f()", first=bar).split()
    assert 0 < float(shares[0]) < float(shares[1]) < 1
    assert run("@kernel\ndef f(): return 11", "f()", first=bar) == "11 cached"


# How `f` is defined, and what it gives.
UNUSUAL = {
    "generator": ("@kernel\ndef g(): yield 11\n@kernel\ndef f():\n for x in g(): return x", "11"),
    "name": ("@kernel\ndef größe(): return 11\nf = größe", "11"),
    "field by name": (
        "ROWS, NAMES = np.array([(4, 11)], 'i8, i8'), ('f0', 'f1')\n"
        "@kernel\ndef f(): return ROWS[0][NAMES[1]]",
        "11",
    ),
    "printing helper": (
        "@numba.njit\ndef show(x): print(x)\n@kernel\ndef f():\n show(4)\n return 11",
        "4\n11",
    ),
}


@pytest.mark.parametrize("run", ["0"], indirect=True)
@pytest.mark.parametrize("kind", UNUSUAL)
def test_an_unusual_kernel_works_in_a_second_loop_too(run, kind):
    defined, printed = UNUSUAL[kind]
    assert run(defined, "f()") == run(defined, "f() + 0") == f"{printed} compiled"


@pytest.mark.parametrize("run", ["0"], indirect=True)
def test_a_constant_that_changes_between_two_loops_is_seen(run):
    change = (
        "import helper; from grovegym.engine.jit import compiled\n"
        "print(compiled(lambda: helper.f())())\n"
        "helper.K = 2\n"
    )
    defined = "K = 1\n@kernel\ndef f(): return K"
    assert run(defined, "10 * f()", first=change).split() == ["1", "20", "compiled"]
