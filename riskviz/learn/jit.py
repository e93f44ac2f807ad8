"""One way to compile, with a cache that neither an edit nor a damaged file can spoil."""

import atexit
import contextlib
import hashlib
import logging
import os
import shutil
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
import numpy as np
import platformdirs
from numba.core.caching import FunctionCache
from numpy.typing import ArrayLike

F = TypeVar("F", bound=Callable[..., Any])

log = logging.getLogger("riskviz")
_config: Any = numba.config


def _cache_folder() -> Path:
    # numba watches only a function's own file, not the functions and constants that it uses.
    sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py")))
    name = f"compiled-{hashlib.sha256(sources).hexdigest()[:12]}"
    folder = Path(_config.CACHE_DIR or platformdirs.user_cache_dir("riskviz"), name)
    try:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "writable").touch()
    except OSError as error:
        log.warning("Compiled code cannot be kept (%s). Name a folder in NUMBA_CACHE_DIR.", error)
        # Set in the environment, so that child processes share what this one compiles.
        spare = os.environ["NUMBA_CACHE_DIR"] = tempfile.mkdtemp(prefix="riskviz-")
        atexit.register(shutil.rmtree, spare, ignore_errors=True)
        return Path(spare, name)
    return folder


CACHE = _cache_folder()


class ForgivingCache(FunctionCache):
    """A file that cannot be read or written costs a compilation, and never a result."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            return super().load_overload(sig, target_context)
        except Exception as error:  # unpickling a damaged file can raise anything
            log.warning("A file in %s is damaged (%r), so it is compiled again.", CACHE, error)
            with contextlib.suppress(OSError):
                self.flush()
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        try:
            super().save_overload(sig, data)
        except OSError as error:
            log.warning("Compiled code cannot be kept (%s).", error)


def compiled(**options: Any) -> Callable[[F], F]:
    """`numba.njit`, cached on disk and free of the GIL. Only for functions in this folder."""

    def decorate(function: F) -> F:
        dispatcher = numba.njit(nogil=True, error_model="numpy", **options)(function)
        theirs, _config.CACHE_DIR = _config.CACHE_DIR, str(CACHE)
        try:
            dispatcher._cache = ForgivingCache(function)  # as `cache=True` does with numba's own
        finally:
            _config.CACHE_DIR = theirs
        return dispatcher

    return decorate


# For functions that only compiled code calls: with no Python entry they compile faster, and with
# no reference counting they cost less to call.
INNER: dict[str, Any] = {"_nrt": False, "no_cpython_wrapper": True, "no_cfunc_wrapper": True}
# Sums may be reordered, so that they vectorise. NaN and infinity keep their meaning.
VECTORISED = {"reassoc", "contract"}

inlined = compiled(forceinline=True, **INNER)
# Always inlined, or a fresh compile and its cached copy would differ in the last digit.
vectorised = compiled(fastmath=VECTORISED, forceinline=True, **INNER)
# For steps that call much code: compiled on their own, they would optimise all of it once more.
pasted = compiled(inline="always")


def floats(values: ArrayLike) -> np.ndarray:
    """The one kind of array that the compiled code is built for."""
    array = np.asarray(values, np.float64)
    return array if array.flags.carray else array.copy()
