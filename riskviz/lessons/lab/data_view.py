"""Data: the import step. Nothing is fitted here."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import pandas as pd

from riskviz.data.tables import CHOICES
from riskviz.data.wording import counted, listed, quoted
from riskviz.lessons.kit import Custom, Picture, Progress, Score, Settings, Study, View
from riskviz.lessons.lab.dataset import Dataset
from riskviz.lessons.lab.sources import Source

PREVIEW_ROWS, CELL_CHARACTERS, LINE_CHARACTERS = 20, 40, 300


@dataclass(frozen=True)
class Import:
    source: Source
    settings: Settings
    obstacle: str  # why nothing can be fitted yet, if that is known
    prepare: Callable[[], Dataset]


def view(state: Import) -> View:
    shown = ("target", "task", "split", "features") if state.source.frame is not None else ()
    return View(
        name="data",
        label="1 Data",
        question="What do you want to predict, and from what?",
        controls=["table", *(name for name in shown if name in state.settings)],
        grid=("import",),
        equations=(r"\text{target } y \approx f(\text{features } x)",),
        run=lambda settings: state,
        draw=draw,
        # Encoding a wide table takes a while, so the table is shown first.
        study=None if state.obstacle else Study(run=study, label="preparing the rows"),
        tries=(
            "If the rows follow time, split them in row order, so that the latest are the test.",
            "Drop any feature that you would not know when predicting. Then go to Tune.",
        ),
    )


def draw(state: Import, frame: int) -> Picture:
    source, settings, sentence = state.source, state.settings, ""
    if not state.obstacle:
        kind = "a class" if settings["task"] == "classification" else "a number"
        sentence = (
            f"Predicting {quoted(settings['target'])}, {kind}, in {source.label}. {source.credit}"
        )
    return Picture(
        {"import": _panel(state, [])},
        sentence.strip(),
        notice=state.obstacle,
        files={"lab_data.py": lambda: f"import riskviz\n\n{source.code}\nprint(table)\n"},
    )


def study(state: Import) -> Iterator[Progress]:
    try:
        dataset = state.prepare()
    except ValueError as obstacle:
        yield Progress(1, 1, Picture({}, "", notice=str(obstacle)))
        return
    table, report = dataset.table, list(map(str, dataset.table.report))
    used = {dataset.target, *state.settings["features"]}
    unused = [name for name in state.source.frame if name not in used]
    if unused and "features" in dataset.arguments:
        report.append(f"Not chosen as features: {listed(unused)}.")
    scores = [
        Score("training rows", len(table.y_train), "d"),
        Score("validation rows", len(table.y_validation), "d"),
        Score("test rows", len(table.y_test), "d"),
        Score("features, once encoded", len(table.feature_names), "d"),
    ]
    yield Progress(1, 1, Picture({"import": _panel(state, report)}, dataset.sampling, scores))


def _panel(state: Import, report: list[str]) -> Custom:
    """What ui/web/panels/importer.js draws."""
    source, settings, reading = state.source, state.settings, state.source.reading
    notes, file = [], None
    if reading:
        # The last notes are about values, and the first only about lines and letters.
        told = [reading.refusal, *sorted(reading.notes, key=lambda n: bool(n.remedies))[::-1]]
        notes = [{"text": n.text, "remedies": list(map(vars, n.remedies))} for n in told if n]
        file = {
            "lines": [[n.number, _clip(n.text, LINE_CHARACTERS), n.role] for n in reading.lines],
            "given": settings["reading"],
            "chosen": reading.chosen,
            "choices": {name: list(labels.items()) for name, labels in CHOICES.items()}
            | {"sheet": [(name, name) for name in reading.sheets]},
            "refused": reading.refusal is not None,
        }
    elif source.frame is not None:
        report = [*map(str, source.frame.attrs.get("notes", ())), *report]
    notes += [{"text": text, "remedies": []} for text in report]
    content = {"notes": notes, "file": file, "columns": [], "cells": []}
    if (frame := source.frame) is None:
        return Custom("importer", source.label, content)

    roles = dict.fromkeys(settings.get("features", ()), "feature") | {settings["target"]: "target"}
    columns = [column | {"role": roles.get(column["name"], "unused")} for column in source.columns]
    first = frame.iloc[:PREVIEW_ROWS, : len(columns)].to_numpy(dtype=object)
    title = f"{source.label}: {counted(len(frame), 'row')}, {counted(frame.shape[1], 'column')}"
    if len(columns) < frame.shape[1]:
        title += f" ({len(columns)} shown)"
    cells = [list(map(_cell, row)) for row in first]
    return Custom("importer", title, content | {"columns": columns, "cells": cells})


def _cell(value: object) -> str | None:
    if pd.api.types.is_scalar(value) and pd.isna(value):
        return None
    text = f"{value:.12g}" if isinstance(value, float) else str(value).removesuffix(" 00:00:00")
    return _clip(text, CELL_CHARACTERS)


def _clip(text: str, most: int) -> str:
    return text if len(text) <= most else text[: most - 1] + "…"
