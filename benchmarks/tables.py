"""Reading and preparing users' tables, beside pandas when it is told how the file is written."""

import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from benchmarks.measure import Row, side_by_side
from riskviz import prepare_table, read_table


def table(rows):
    rng = np.random.default_rng(2_718)
    frame = pd.DataFrame(rng.normal(size=(rows, 7)).round(3)).add_prefix("x")
    frame.loc[rng.random(rows) < 0.01, "x1"] = np.nan
    return frame.assign(region=rng.choice(["north", "south", "east", "west"], rows))


def reading(path, what, peer):
    ours, theirs = side_by_side(
        partial(read_table, path), partial(peer, path), repeats=3, warm=False
    )
    size = f"{path.stat().st_size / 1e6:.2g} MB"
    return Row(f"read_table, {what}", ours, "pandas, told the format", theirs, note=size)


def rows() -> Iterator[Row]:
    large = table(1_000_000)
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "table.csv"
        table(1_000).to_csv(path, index=False)
        yield reading(path, "1,000 rows", pd.read_csv)
        large.to_csv(path, index=False)
        yield reading(path, "10⁶ rows", pd.read_csv)
        path.write_bytes(path.read_bytes().translate(bytes.maketrans(b",.", b";,")))
        peer = partial(pd.read_csv, sep=";", decimal=",")
        yield reading(path, "10⁶ rows, decimal commas", peer)
        words = np.random.default_rng(2_718).choice(list("abcdefgh"), (2_000, 200))
        pd.DataFrame(words).add_prefix("c").assign(y=table(2_000).x0).to_csv(path, index=False)
        (seconds,) = side_by_side(lambda: prepare_table(read_table(path), "y"), repeats=3)
        yield Row("read and prepare 2,000 rows of 200 text columns", seconds)
        path = path.with_suffix(".xlsx")
        table(10_000).to_excel(path, index=False)
        yield reading(path, "xlsx of 10,000 rows", partial(pd.read_excel, engine="calamine"))
    (seconds,) = side_by_side(partial(prepare_table, large, "x0"), repeats=3, warm=False)
    yield Row("prepare_table, 10⁶ rows", seconds)
