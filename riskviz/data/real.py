"""Real data sets as NumPy arrays: two that are bundled, and one downloaded on first use."""

import csv
import hashlib
import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import platformdirs

BUNDLED = {
    name: Path(__file__).parent / "bundled" / f"{name}.csv" for name in ("engel", "penguins")
}
CREDITS = {
    "engel": "Engel (1857), as used by Koenker and Bassett (1982); public domain.",
    "penguins": "Gorman, Williams and Fraser (2014) and Palmer Station LTER; CC0.",
    "lidar": "Sigrist (1994); Ruppert, Wand and Carroll (2003); R package SemiPar, GPL ≥ 2.",
}
PENGUIN_SPECIES = ("Adelie", "Chinstrap", "Gentoo")

LIDAR_URL = (
    "https://raw.githubusercontent.com/cran/SemiPar/"
    "85280c37a01d525e516a7f66545f097ac43ed128/data/lidar.txt.gz"
)
LIDAR_SHA256 = "29825164f8cefaf4e34cd32af362785d7179e2f19ac8f768e3ca8dbcf49df9cf"
TIMEOUT_SECONDS = 3

# Every slider move asks for the data again, and must not wait on a network that is down.
# A forked process, which is a new visitor's, tries afresh.
_failed_downloads: set[tuple[int, Path]] = set()


class DataUnavailableError(ValueError):
    """A data set could not be downloaded. The message says how to supply it."""


def engel() -> tuple[np.ndarray, np.ndarray]:
    """Income and food spending of 235 households, in Belgian francs a year."""
    income, food = np.loadtxt(BUNDLED["engel"], delimiter=",", skiprows=1).T.copy()
    return income, food


def penguins(
    features: Sequence[str] = ("bill_length_mm", "bill_depth_mm"),
) -> tuple[np.ndarray, np.ndarray]:
    """One row a measured penguin, and its species as an index into `PENGUIN_SPECIES`.

    The other measurements are `flipper_length_mm` and `body_mass_g`.
    """
    with BUNDLED["penguins"].open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if all(row[f] != "NA" for f in features)]
    measurements = np.array([[float(row[f]) for f in features] for row in rows])
    return measurements, np.array([PENGUIN_SPECIES.index(row["species"]) for row in rows])


def lidar() -> tuple[np.ndarray, np.ndarray]:
    """Range, and the log ratio of light received from two lasers, for 221 readings."""
    distance, log_ratio = np.loadtxt(fetch_lidar(), skiprows=1).T.copy()
    return distance, log_ratio


def lidar_path() -> Path:
    """Where the LIDAR file is kept: in `RISKVIZ_DATA` if that is set, else the user's cache."""
    folder = os.environ.get("RISKVIZ_DATA") or platformdirs.user_cache_dir("riskviz")
    return Path(folder).expanduser() / "lidar.txt.gz"


def forbid_downloads() -> None:
    """Name a cache that cannot exist, so that neither this process nor its children download."""
    os.environ["RISKVIZ_DATA"] = os.path.join(os.devnull, "none")


def lidar_is_cached() -> bool:
    """Whether the right file is in place. This never touches the network."""
    try:
        return hashlib.sha256(lidar_path().read_bytes()).hexdigest() == LIDAR_SHA256
    except OSError:
        return False


def fetch_lidar() -> Path:
    """The path of the checked LIDAR file. A process tries the download at most once."""
    path = lidar_path()
    if lidar_is_cached():
        return path
    if (os.getpid(), path) not in _failed_downloads:
        import pooch

        downloader = pooch.HTTPDownloader(timeout=TIMEOUT_SECONDS)
        try:
            pooch.retrieve(LIDAR_URL, LIDAR_SHA256, path.name, path.parent, downloader=downloader)
            return path
        except (OSError, ValueError):  # No connection, no writable cache, or the wrong hash.
            _failed_downloads.add((os.getpid(), path))
    wrong_file = " The file there now is not that one." if os.path.exists(path) else ""
    raise DataUnavailableError(
        f"The LIDAR data could not be downloaded. To supply it, save {LIDAR_URL} as {path}, "
        f"still compressed.{wrong_file}"
    )
