"""The lessons. Each module here with a `PLACE` in the course and a `lesson()` is one."""

import pkgutil
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from riskviz.lessons.kit import Figure, Lesson, Settings
from riskviz.lessons.kit.ghosts import with_ghosts

if TYPE_CHECKING:
    import plotly.graph_objects as go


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


def figures(
    lesson: str, /, frame: int | None = None, pin: Settings | None = None, **settings: Any
) -> "dict[str, go.Figure]":
    """The plots that `show` would draw for these settings, as plotly figures by name.

    `pin` holds the settings in which a pinned run differs.

    >>> import riskviz
    >>> type(riskviz.figures("convergence", seed=3).popitem()[1]).__name__
    'Figure'
    """
    import plotly.graph_objects as go

    loaded, checked = load(lesson, **settings)
    picture = loaded.picture(checked, frame)
    if pin is not None:
        _, pinned, problems = loaded.resolve(checked | pin, checked)
        if problems:
            raise ValueError(" ".join(f"pin: {problem}" for problem in problems))
        picture = with_ghosts(picture, loaded.picture(pinned, frame))
    panels = picture.panels.items()
    return {name: go.Figure(panel.spec()) for name, panel in panels if isinstance(panel, Figure)}
