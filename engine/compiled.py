"""How Python becomes machine code.

A `@kernel` is called from Python. It is compiled for exactly the types in its annotations, so a worker can
compile everything before it takes a job and nothing compiles afterwards. A `@helper` is called from kernels.

Compiled code allocates nothing: callers pass the arrays. That frees it from reference counting, which would
otherwise cost more than the arithmetic in small loops.
"""

import fcntl
import functools
import hashlib
import importlib
import os
import pkgutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Annotated, Any, TypeVar, cast, get_args, get_origin, get_type_hints

import numba
import numpy as np
import platformdirs
from numba import types
from numpy.typing import NDArray

FloatArray = Annotated[NDArray[np.float64], np.float64, 1]
FloatMatrix = Annotated[NDArray[np.float64], np.float64, 2]
IntArray = Annotated[NDArray[np.int64], np.int64, 1]
IntMatrix = Annotated[NDArray[np.int64], np.int64, 2]
BoolArray = Annotated[NDArray[np.bool_], np.bool_, 1]
BoolMatrix = Annotated[NDArray[np.bool_], np.bool_, 2]
CodeMatrix = Annotated[NDArray[np.int16], np.int16, 2]
StateArray = Annotated[NDArray[np.uint16], np.uint16, 1]
StateMatrix = Annotated[NDArray[np.uint16], np.uint16, 2]
IndexArray = Annotated[NDArray[np.uint32], np.uint32, 1]  # unsigned, so numba skips its negative-index test
IndexMatrix = Annotated[NDArray[np.uint32], np.uint32, 2]
WordArray = Annotated[NDArray[np.uint64], np.uint64, 1]
WordMatrix = Annotated[NDArray[np.uint64], np.uint64, 2]
Record = Any  # one element of a structured array; compiled code reads its fields as attributes

Function = TypeVar("Function", bound=Callable[..., Any])

_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_HELPER_OPTIONS: dict[str, Any] = {**_OPTIONS, "no_cpython_wrapper": True, "forceinline": True}
_SCALARS = {int: types.int64, float: types.float64, bool: types.boolean}
_loaders: dict[str, Callable[[], Any]] = {}


def record_type(integers: str, floats: str = "") -> np.dtype[np.void]:
    """The dtype of a structured array with these fields."""
    return np.dtype([(name, "i8") for name in integers.split()] + [(name, "f8") for name in floats.split()])


def aligned(shape: int | tuple[int, int], dtype: type = np.float64, zeroed: bool = False) -> NDArray[Any]:
    """An array that starts on a cache line. Vectors that straddle two lines take twice as long."""
    size = (shape if isinstance(shape, int) else shape[0] * shape[1]) * np.dtype(dtype).itemsize
    room = (np.zeros if zeroed else np.empty)(size + 64, np.uint8)
    start = -room.__array_interface__["data"][0] % 64
    return room[start : start + size].view(dtype).reshape(shape)


def helper(function: Function) -> Function:
    return cast(Function, numba.njit(fastmath=False, **_HELPER_OPTIONS)(function))


def reordering_helper(function: Function) -> Function:
    """A helper whose sums may be taken in any order, and so in vector registers."""
    return cast(Function, numba.njit(fastmath={"reassoc"}, **_HELPER_OPTIONS)(function))


def inlined_helper(function: Function) -> Function:
    """A helper that is copied into its callers. Only these can return a slice of an array."""
    return cast(Function, numba.njit(inline="always", **_OPTIONS)(function))


def kernel(function: Function) -> Function:
    @functools.cache
    def load() -> Any:
        vars(numba.config)["CACHE_DIR"] = str(cache_folder())
        hints = get_type_hints(function, include_extras=True)
        signature = tuple(_numba_type(hint) for name, hint in hints.items() if name != "return")
        # Without `nogil`, the thread that renews a job's lease would starve.
        return numba.njit([signature], cache=True, nogil=True, **_OPTIONS)(function)

    @functools.wraps(function)
    def call(*arguments: Any) -> Any:
        return load()(*arguments)

    _loaders[_full_name(function)] = load
    return cast(Function, call)


@functools.cache
def unchecked(function: Function) -> Function:
    """A kernel without the check of its arguments' types, which takes microseconds.

    Wrong types would corrupt memory, so pass only the very arguments that the kernel has accepted before.
    """
    (compiled,) = _loaders[_full_name(function)]().overloads.values()
    return cast(Function, compiled.entry_point)


def _full_name(function: Callable[..., Any]) -> str:
    return f"{function.__module__}.{function.__name__}"


def _numba_type(hint: Any) -> Any:
    if get_origin(hint) is Annotated:
        _, dtype, dimensions = get_args(hint)
        return types.Array(numba.from_dtype(np.dtype(dtype)), dimensions, "C")
    if hint in _SCALARS:
        return _SCALARS[hint]
    fields = get_type_hints(hint, include_extras=True).values()
    return types.BaseTuple.from_types([_numba_type(field) for field in fields], hint)


@functools.cache
def cache_folder() -> Path:
    """One folder per version of the sources, because numba misses a change to a helper in another file."""
    version = hashlib.sha256(numba.__version__.encode())
    for source in sorted(Path(__file__).parent.rglob("*.py")):
        version.update(f"{source} {source.stat().st_mtime_ns}".encode())
    base = os.environ.get("NUMBA_CACHE_DIR") or platformdirs.user_cache_dir("bayesd")
    folder = Path(base, version.hexdigest()[:16])
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:  # a read-only home: compile at every start rather than not start
        return Path(tempfile.mkdtemp(prefix="bayesd-kernels-"))
    return folder


def load_all_kernels(on_compile: Callable[[int, int], None]) -> None:
    """Compile or load every kernel. Processes that call this at the same time share the compiling."""
    for module in pkgutil.walk_packages([str(Path(__file__).parent)], "engine."):
        importlib.import_module(module.name)
    # A package's kernels share helpers, which every process that takes one of them must compile.
    packages: dict[str, list[Callable[[], Any]]] = {}
    for name, load in _loaders.items():
        packages.setdefault(name.split(".")[1], []).append(load)
    loaded = 0
    for lock_mode in (fcntl.LOCK_EX | fcntl.LOCK_NB, fcntl.LOCK_EX):
        for package in sorted(packages, key=lambda package: -len(packages[package])):
            with (cache_folder() / f"{package}.lock").open("a") as lock:
                try:
                    fcntl.flock(lock, lock_mode)
                except BlockingIOError:
                    continue
                is_new = os.fstat(lock.fileno()).st_size == 0
                for load in packages.pop(package):
                    loaded += 1
                    if is_new:
                        on_compile(loaded, len(_loaders))
                    load()
                lock.write("compiled" if is_new else "")
