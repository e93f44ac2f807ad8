"""One way to compile, with a cache that no edit can leave stale."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs

F = TypeVar("F", bound=Callable[..., Any])

_config: Any = numba.config

# numba watches only a function's own file, not the files of the functions that it calls.
_sources = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
CACHE = (
    Path(_config.CACHE_DIR or platformdirs.user_cache_dir("riskviz"))
    / f"compiled-{hashlib.sha256(_sources).hexdigest()[:12]}"
)


def compiled(**options: Any) -> Callable[[F], F]:
    """`numba.njit`, cached on disk and free of the GIL. Only for functions in this folder."""

    def decorate(function: F) -> F:
        theirs, _config.CACHE_DIR = _config.CACHE_DIR, str(CACHE)
        try:
            return numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function)
        finally:
            _config.CACHE_DIR = theirs

    return decorate
