"""The side panel's controls, as the plain data that the browser draws."""

from functools import lru_cache
from typing import Any

from riskviz.lessons.kit import Choice, Number, Parameter, Subset
from riskviz.ui.session import Session


def controls(session: Session) -> list[dict[str, Any]]:
    view, declared = session.view, session.lesson.declared
    return [
        _control(declared[name], session.settings[name])
        | {"more": name in view.more and session.only is None}
        for name in dict.fromkeys([*view.controls, *view.more, "seed"])
        if name in declared and session.shows(name)
    ]


def _control(parameter: Parameter, value: Any) -> dict[str, Any]:
    options: list[Any]
    match parameter:
        case Choice():
            kind, options = "choice", list(parameter.options.items())
        case Subset():
            kind, options = "subset", [(option, option) for option in parameter.options]
        case Number() if parameter.name != "seed":
            kind, options = "slider", _stops(parameter, value)
        case _:
            kind, options = "number", []
    words = {"label": parameter.label, "help": parameter.help, "text": parameter.describe(value)}
    return {"name": parameter.name, "kind": kind, "value": value, "options": options, **words}


@lru_cache(maxsize=128)  # a move leaves the other sliders as they were
def _stops(slider: Number, value: float) -> list[tuple[float, str]]:
    return [(stop, slider.describe(stop)) for stop in slider.stops(value)]
