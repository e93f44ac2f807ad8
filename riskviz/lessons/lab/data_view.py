"""Data: choose a table and what to predict, and see what became of it."""

import pandas as pd

from riskviz.data.reading.spelling import quoted
from riskviz.lessons.kit import Picture, Score, Table, View
from riskviz.lessons.lab.problem import Problem
from riskviz.lessons.lab.readings import clipped

PREVIEW_ROWS, PREVIEW_COLUMNS, CELL_CHARACTERS = 6, 40, 24


def view(problem: Problem) -> View:
    return View(
        name="data",
        label="1 Data",
        question="What do you want to predict, and from what?",
        controls=("table", "target", "task", "split", "features"),
        more=("decimal",),
        grid=("preview", "report"),
        run=lambda settings: problem,
        draw=draw,
        tries=(
            "Upload a CSV, TSV or xlsx file of your own.",
            "If the rows follow time, split them in row order, so that the latest are the test.",
            "Drop any feature that you would not know when predicting. Then go to Tune.",
        ),
    )


def draw(problem: Problem, frame: int) -> Picture:
    source, table = problem.source, problem.table
    rows, columns = source.frame.shape
    shown = source.frame.iloc[:PREVIEW_ROWS, :PREVIEW_COLUMNS]
    size = f"{rows:,} rows and {columns:,} columns"
    if columns > PREVIEW_COLUMNS:
        size += f" ({PREVIEW_COLUMNS} shown)"
    cells = [[_text(cell) for cell in row] for row in shown.itertuples(index=False, name=None)]
    report = problem.report or ["Nothing: every row and column is used as it is."]
    kind = f"one of {len(table.class_names)} classes" if problem.classifies else "a number"
    sentence = (
        f"Predicting {quoted(problem.target)}, {kind}. You tune on the validation rows, and the "
        f"test rows stay unseen until you ask. {problem.sampling or source.credit}"
    )
    return Picture(
        {
            "preview": Table(f"{source.label}: {size}", cells, list(shown.columns)),
            "report": Table("What was changed or left out", [[line] for line in report]),
        },
        sentence.strip(),
        [
            Score("training rows", len(table.y_train), ",d"),
            Score("validation rows", len(table.y_validation), ",d"),
            Score("test rows", len(table.y_test), ",d"),
            Score("features, once encoded", len(table.feature_names), ",d"),
        ],
    )


def _text(cell: object) -> str:
    if pd.api.types.is_scalar(cell) and pd.isna(cell):
        return "(missing)"
    text = f"{cell:.8g}" if isinstance(cell, float) else str(cell).removesuffix(" 00:00:00")
    return clipped(text, CELL_CHARACTERS)
