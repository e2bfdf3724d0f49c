"""Compiles kernels to WebAssembly, with llvmlite alone.

Numba optimises each function for the host as soon as it has lowered it, which fixes the host's
pointer size in the code. So a child process lowers them with that turned off, or takes them
from the kernel cache, and links and optimises what Numba handed to LLVM.
There is no linker: LLVM's object file is itself a valid module.
"""

import gc
import os
import pickle
import subprocess
import sys
import tempfile
import weakref
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import binding, ir

from grovegym.engine.compiler.cache import open_cache, platform_tag
from grovegym.engine.compiler.choice import WAY
from grovegym.engine.compiler.digest import CodeDigest
from grovegym.engine.compiler.notices import Compilation, under_way
from grovegym.errors import InputError

_TRIPLE = "wasm32-unknown-unknown"
_FEATURES = "+bulk-memory,+nontrapping-fptoint,+sign-ext,+simd128"
_CHILD_SETTINGS = {"NUMBA_OPT": "0", "NUMBA_BOUNDSCHECK": "0", "NUMBA_DISABLE_JIT": "0"}
# All that a module may import. JavaScript's results may differ from C's in their last bits.
_MATH = {
    *("sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "hypot"),
    *("exp", "exp2", "expm1", "log", "log2", "log10", "log1p", "pow", "cbrt", "fmod"),
}


class Export(NamedTuple):
    """A kernel of (row, shared, items, a, b, c), which are three arrays and three whole numbers.

    JavaScript passes each array as its address and length. The kernel returns a whole number.
    """

    kernel: Callable[..., int]
    items: type  # NumPy's type for the third array


Exports = Mapping[str, Export]


def wasm_module(exports_of: Callable[[], Exports], name: str, variant: str = "") -> bytes:
    """`exports_of` is pickled, and called in the child too. The module is cached on disk."""
    holder = _holder(exports_of())
    digest, family = CodeDigest(holder), f"wasm_{name}_{variant}_{WAY}_{platform_tag()}"
    holder.__qualname__ = f"{family}_{digest}"
    files = open_cache(holder, family) if digest.is_complete else None
    if files and (module := files.load()):
        return module
    with under_way(Compilation(f"the game for a browser ({name})", files)):
        module = _compile_in_child(exports_of, str(digest))
    if files:
        files.save(module)
    return module


def _holder(exports: Exports) -> Callable[[], Exports]:
    """One function that reaches every export, for the digest."""
    return lambda: exports


def _compile_in_child(exports_of: Callable[[], Exports], digest: str) -> bytes:
    problem = "this game cannot be compiled for a browser"
    try:
        job = pickle.dumps((exports_of, digest))
    except (pickle.PicklingError, AttributeError, TypeError) as error:
        raise InputError(f"{problem}: define it in a module ({error})") from None
    paths = os.pathsep.join(str(Path(path).absolute()) for path in sys.path)
    with tempfile.TemporaryDirectory() as folder:
        out = Path(folder, "module.wasm")
        with subprocess.Popen(
            [sys.executable, "-P", "-c", f"from {__name__} import _main; _main()", out],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.PIPE,
            env=os.environ | _CHILD_SETTINGS | {"PYTHONPATH": paths},
        ) as child:
            end_child = weakref.finalize(child, child.kill)  # also if Python exits meanwhile
            try:
                errors = child.communicate(job)[1]
            finally:
                end_child()
        if child.returncode:
            said = errors.decode(errors="replace").strip() or f"exit {child.returncode}"
            raise InputError(f"{problem}: {said.splitlines()[-1]}")
        return out.read_bytes()


def _main() -> None:
    from numba.core.caching import FunctionCache

    gc.disable()  # the process is short-lived, and collecting would take a tenth of it
    out, lowered = sys.argv[1], _record_lowering()
    try:
        exports_of, digest = pickle.load(sys.stdin.buffer)
    except (AttributeError, ImportError) as error:
        sys.exit(f"define it in a module that can be imported ({error})")
    exports = exports_of()
    if str(CodeDigest(_holder(exports))) != digest:
        sys.exit("its code has changed since it was imported, so start Python again")
    # A helper with `cache=True` would come as it was optimised for the host, and be saved as here.
    FunctionCache.load_overload = FunctionCache.save_overload = lambda *given: None
    symbols = {name: _lower(*export) for name, export in exports.items()}
    Path(out).write_bytes(_emit(_link(_exporting(symbols), lowered)))


def _record_lowering() -> list[binding.ModuleRef]:
    """The list gains a copy of each module that Numba makes, before any pass has run on it."""
    lowered: list[binding.ModuleRef] = []

    def parse_and_keep(parse: Any, *given: Any) -> binding.ModuleRef:
        lowered.append(parse(*given))
        return parse(*given)

    binding.parse_assembly = partial(parse_and_keep, binding.parse_assembly)
    binding.parse_bitcode = partial(parse_and_keep, binding.parse_bitcode)
    return lowered


def _lower(kernel: Callable[..., int], items: type) -> str:
    """Returns the symbol of a C function that calls the kernel."""

    def entry(row, row_size, shared, shared_size, third, size, a, b, c):  # type: ignore[no-untyped-def]
        return kernel(
            numba.carray(row, np.int64(row_size), np.uint8),
            numba.carray(shared, np.int64(shared_size), np.uint8),
            numba.carray(third, np.int64(size), items),
            np.int64(a),
            np.int64(b),
            np.int64(c),
        )

    word = numba.int32
    signature = word(*[numba.types.voidptr, word] * 3, word, word, word)
    return str(numba.cfunc(signature, error_model="numpy")(entry).native_name)


class _Attributes(ir.FunctionAttributes):  # type: ignore[misc]
    """llvmlite lists the attributes that it will write, and LLVM's for exports is not there."""

    def __init__(self, export_name: str) -> None:
        self._known = {f'"wasm-export-name"="{export_name}"': False}
        super().__init__(list(self._known))


def _exporting(symbols: Mapping[str, str]) -> binding.ModuleRef:
    """The exports, and stand-ins for the runtimes of Numba and C."""
    module, word, pointer = ir.Module(), ir.IntType(32), ir.IntType(8).as_pointer()
    kind = ir.FunctionType(word, [pointer, word] * 3 + [word] * 3)
    for name, symbol in symbols.items():
        function = ir.Function(module, kind, f"export.{name}")
        function.attributes = _Attributes(name)
        builder = ir.IRBuilder(function.append_basic_block())
        builder.ret(builder.call(ir.Function(module, kind, symbol), function.args))

    def define(name: str, result: ir.Type, argument: ir.Type) -> ir.IRBuilder:
        function = ir.Function(module, ir.FunctionType(result, [argument]), name)
        return ir.IRBuilder(function.append_basic_block())

    void = ir.VoidType()
    for name in ("NRT_incref", "NRT_decref"):  # nothing is allocated, so nothing is counted
        define(name, void, pointer).ret_void()
    builder = define("numba_gil_ensure", void, pointer)  # the first step of raising an exception
    builder.call(module.declare_intrinsic("llvm.trap", (), ir.FunctionType(void, [])), [])
    builder.unreachable()
    for name, real in (("sqrt", ir.DoubleType()), ("sqrtf", ir.FloatType())):  # C's set errno
        builder, root = define(name, real, real), module.declare_intrinsic("llvm.sqrt", [real])
        builder.ret(builder.call(root, builder.function.args))
    return binding.parse_assembly(str(module))


def _link(module: binding.ModuleRef, lowered: list[binding.ModuleRef]) -> binding.ModuleRef:
    """Adds the modules that define what it calls, and what they call."""
    firsts = reversed(lowered)  # of two with one function, the later may hold a host's helpers
    homes = {f.name: each for each in firsts for f in each.functions if _is_offered(f)}
    while wanted := [f.name for f in module.functions if f.is_declaration and f.name in homes]:
        for name in wanted:
            if module.get_function(name).is_declaration:
                home = homes.pop(name)
                module.triple, module.data_layout = home.triple, home.data_layout
                module.link_in(home)
    return module


def _is_offered(function: binding.ValueRef) -> bool:
    """A cached kernel's own helper may have the name that another has in this process."""
    return not function.is_declaration and function.linkage != binding.Linkage.internal


def _emit(module: binding.ModuleRef) -> bytes:
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    target = binding.Target.from_triple(_TRIPLE)
    machine = target.create_target_machine(features=_FEATURES, reloc="static", codemodel="default")
    module.triple, module.data_layout = _TRIPLE, str(machine.target_data)
    for value in (*module.functions, *module.global_variables):
        if not (value.is_declaration or value.name.startswith("export.")):
            value.linkage = "internal"
    tuning = binding.create_pipeline_tuning_options(speed_level=2)
    tuning.loop_unrolling = False
    passes = binding.create_pass_builder(machine, tuning)
    passes.getModulePassManager().run(module, passes)
    imports = {f.name for f in module.functions if f.is_declaration and f.name[:5] != "llvm."}
    if lacking := sorted(name for name in imports if name.removesuffix("f") not in _MATH):
        sys.exit(f"a kernel allocates, or calls what a browser lacks: {', '.join(lacking)}")
    stripping = binding.create_new_module_pass_manager()
    stripping.add_strip_symbols_pass()
    stripping.run(module, passes)
    return bytes(machine.emit_object(module))
