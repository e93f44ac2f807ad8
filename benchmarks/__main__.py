"""`python -m benchmarks [TOPIC ...]` prints one table of everything timed, beside its peers."""

import pkgutil
import sys
from importlib import import_module
from pathlib import Path

from riskviz.data.real import forbid_downloads

TOPICS = [
    module.name
    for module in pkgutil.iter_modules([str(Path(__file__).parent)])
    if module.name not in ("__main__", "measure", "first_plot", "classroom")
]


def duration(seconds):
    unit, scale = next((u, s) for u, s in [("s", 1), ("ms", 1e-3), ("µs", 0)] if seconds >= s)
    return f"{float(f'{seconds / (scale or 1e-6):.3g}'):g} {unit}"


def cells(row):
    speed_up = row.theirs and row.theirs / row.ours
    return [
        row.what + (f" ({row.note})" if row.note else ""),
        duration(row.ours),
        f"{row.peer}: {duration(row.theirs)}" if row.theirs else "",
        f"{speed_up:.{1 if speed_up >= 3 else 2}f}×" if speed_up else "",
    ]


def main():
    topics = sys.argv[1:] or TOPICS
    if unknown := set(topics) - set(TOPICS):
        sys.exit(f"No topic {', '.join(unknown)}. Choose from {', '.join(TOPICS)}.")
    forbid_downloads()
    print("| What | riskviz | Beside | Speed-up |\n|---|--:|---|--:|")
    for topic in topics:
        for row in import_module(f"benchmarks.{topic}").rows():
            print("| " + " | ".join(cells(row)) + " |", flush=True)


if __name__ == "__main__":
    main()
