"""`python -m tests.claims.table` runs the claims' tests and rewrites docs/claims.md."""

import sys
from pathlib import Path

import pytest

from riskviz.data.real import fetch_lidar

HERE = Path(__file__).parent
INTRODUCTION = """# The sources' claims, measured

Each row is a test over several seeds that no default was tuned on. Neither source gives its data,
seeds or noise, so those are our choice, and a verdict holds for our data. This page is written by:

```sh
python -m tests.claims.table
```
"""
SOURCES = {
    "poster": "Kalogerias's poster on CV@R-SGD (arXiv 2012.07785)",
    "slides": "Koppel, Bedi and Rajawat's slides on COLK (arXiv 1902.06011)",
}


class Rows(list):
    def pytest_runtest_logreport(self, report):
        if report.when == "call":
            self.extend(row for name, row in report.user_properties if name == "claim")


def page(rows):
    lines = [INTRODUCTION]
    for source, title in SOURCES.items():
        lines += [
            f"## {title}\n",
            "| Claim | What riskviz measures | Verdict | Lesson |",
            "|---" * 4 + "|",
        ]
        for _, *cells in (row for row in rows if row[0] == source):
            lines.append("| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |")
        lines.append("")
    return "\n".join(lines)


if __name__ == "__main__":
    fetch_lidar()  # Its test is skipped without the file, which would drop a row.
    rows = Rows()
    if failed := pytest.main(["-q", str(HERE)], plugins=[rows]):
        sys.exit(failed)
    (HERE.parents[1] / "docs" / "claims.md").write_text(page(rows), encoding="utf-8")
