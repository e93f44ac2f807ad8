"""The lessons. Each module here with a `PLACE` in the course and a `lesson()` is one."""

import pkgutil
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import Any

from riskviz.lessons.kit import Lesson, Settings


@cache
def catalogue() -> dict[str, ModuleType]:
    """Every lesson's module by name, in teaching order."""
    names = [found.name for found in pkgutil.iter_modules(__path__)]
    modules = [(name, import_module(f"{__name__}.{name}")) for name in names]
    lessons = [(name, module) for name, module in modules if hasattr(module, "PLACE")]
    return dict(sorted(lessons, key=lambda entry: entry[1].PLACE))


def load(name: str, /, data: Any = None, **given: Any) -> tuple[Lesson, Settings]:
    """A lesson and its checked settings. `data` is a table, for a lesson that takes one."""
    if name not in catalogue():
        raise ValueError(f"There is no lesson {name!r}. Choose from {', '.join(catalogue())}.")
    lesson: Lesson = catalogue()[name].lesson()
    if data is not None:
        given = {"data": data, **given}
    lesson, settings, problems = lesson.resolve(given)
    if problems:
        raise ValueError(" ".join(problems))
    return lesson, settings
