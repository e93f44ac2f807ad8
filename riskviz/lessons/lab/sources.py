"""Where a page's tables come from: the built-in ones, a DataFrame, and uploaded files."""

import hashlib
import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any

import pandas as pd

from riskviz.data import prepare, real
from riskviz.data.features import Column
from riskviz.data.tables import Reading, inspect_upload
from riskviz.lessons.kit import Choice, Parameter
from riskviz.lessons.lab.choices import TABLE, Choices, ReadingOptions
from riskviz.tuning.examples import EXAMPLES

OPENING_TABLE = "deliveries"
YOURS, FILE = "yours", "file:"  # the `table` of a DataFrame, and the start of an upload's
DESCRIBED_COLUMNS = 300
TABLES_HELD = 3  # An earlier upload keeps its settings, and asks for its file again.

FINGERPRINT = Parameter("fingerprint", "file", "", "Recognises a file when it is uploaded again.")
READING = ReadingOptions("reading", "import options", {}, "How to read this one file.")


@dataclass(frozen=True, eq=False)
class Source:
    """A table as it was read. It has no frame if it was refused, or has yet to be uploaded."""

    label: str
    frame: pd.DataFrame = None
    code: str = ""  # the script's line that makes `table`
    credit: str = ""
    usual_target: str = ""
    reading: Reading | None = None

    @cached_property
    def target(self) -> str:
        return self.usual_target or prepare.suggest_target(self.frame) or ""

    @cached_property
    def columns(self) -> list[dict[str, Any]]:
        names = () if self.frame is None else self.frame.columns[:DESCRIBED_COLUMNS]
        return [
            {"name": each.name, "kind": each.kind, "missing": each.missing, "counts": each.counts}
            for each in (Column(self.frame[name]) for name in names)
        ]


@dataclass(frozen=True, eq=False)
class Upload:
    name: str
    content: bytes
    fingerprint: str


# A page's own tables by the `table` setting, oldest first. None is one that has yet to arrive.
OwnTables = dict[str, Upload | Source | None]


def receive(data: Any, own: OwnTables, choices: Choices) -> OwnTables:
    """Add a DataFrame, or a file's name and bytes, and choose it."""
    table: Upload | Source
    match data:
        case (str(name), bytes(content)):
            fingerprint = hashlib.sha256(content).hexdigest()[:12]
            key, table = FILE + name, Upload(name, content, fingerprint)
        case _:
            code = "# Run this where your DataFrame is called `table`, as with %run -i in Jupyter."
            key, table = YOURS, Source("Your DataFrame", prepare.tidy_names(data), code)
            fingerprint = ""
    memory, awaited = choices.memory, choices.memory.get(("table",), "")
    is_awaited = awaited in own and own[awaited] is None
    if is_awaited and memory.get((awaited, FINGERPRINT.name), "") in ("", fingerprint):
        # It is the file that the link was made on, whatever it is called now.
        memory |= {
            (key, *rest): text for (first, *rest), text in memory.items() if first == awaited
        }
        own = {name: each for name, each in own.items() if name != awaited}
    if memory.get((key, FINGERPRINT.name), "") not in ("", fingerprint):
        memory.pop((key, READING.name), None)  # Another file of the same name.
    memory[key, FINGERPRINT.name], memory["table",] = fingerprint, key
    own = {name: each for name, each in own.items() if name != key} | {key: table}
    return own | dict.fromkeys(list(own)[:-TABLES_HELD])


def expect(own: OwnTables, choices: Choices) -> OwnTables:
    """A table cannot travel in a link, so one that a link names is waited for."""
    key = choices.changes.get("table", "") if choices.encoded else ""
    return {key: None} | own if key == YOURS or key.startswith(FILE) else own


def choose(own: OwnTables, choices: Choices, recall: Callable[..., Any]) -> Source:
    labels = {key: "Your table" if key == YOURS else key.removeprefix(FILE) for key in own}
    labels |= {name: example.label for name, example in EXAMPLES.items()}
    if not real.lidar_is_cached():
        del labels["lidar"]
    key = choices.ask(Choice("table", "table", OPENING_TABLE, "What to learn from.", labels))
    if key not in own:
        return _example(key)
    if isinstance(table := own[key], Source):
        return table
    if table and choices.changes.get(FINGERPRINT.name, table.fingerprint) != table.fingerprint:
        # The browser's Back, to when another file had this name.
        choices.changes |= {FINGERPRINT.name: table.fingerprint}
        choices.changes.pop(READING.name, None)
    choices.ask(FINGERPRINT, TABLE)
    options = choices.ask(READING, TABLE)
    arguments = [repr(labels[key]), *(f"{name}={value!r}" for name, value in options.items())]
    source = Source(labels[key], code=f"table = riskviz.read_table({', '.join(arguments)})")
    return recall(_read, table, json.dumps(options), source.code) if table else source


@cache
def _example(name: str) -> Source:
    label, target, credit, load = EXAMPLES[name]
    return Source(label, load(), f"table = riskviz.example_table({name!r})", credit, target)


def _read(upload: Upload, options: str, code: str) -> Source:
    reading = inspect_upload(upload.content, upload.name, **json.loads(options))
    return Source(upload.name, reading.frame, code, reading=reading)
