"""What a visitor takes away: figures, their numbers, a lesson's files, or the page as Python."""

from typing import TYPE_CHECKING, Any

from riskviz.lessons.kit import Figure
from riskviz.lessons.kit.spreadsheet import figure_csv
from riskviz.lessons.kit.words import call
from riskviz.ui.session import Session

if TYPE_CHECKING:
    import plotly.graph_objects as go


def figures(lesson: str, /, **settings: Any) -> "dict[str, go.Figure]":
    """The plots that `show` would draw for the same arguments, as plotly figures by name.

    >>> type(figures("convergence", seed=3)["gap"]).__name__
    'Figure'
    """
    import plotly.graph_objects as go

    panels = Session.shown(lesson, **settings).finished().picture().panels.items()
    return {name: go.Figure(panel.spec()) for name, panel in panels if isinstance(panel, Figure)}


def file(session: Session, wanted: dict[str, Any]) -> tuple[str, bytes]:
    """The name and content of the wanted `panel` or `file`; with neither, of the script."""
    picture, lesson = session.picture(), session.lesson.name
    if isinstance(figure := picture.panels.get(wanted.get("panel", "")), Figure):
        name, text = f"{lesson}-{wanted['panel']}.csv", figure_csv(figure)
    elif "file" in wanted:
        name, text = wanted["file"], picture.files[wanted["file"]]()
    else:
        name, text = f"riskviz_{lesson}.py", script(session)
    # Without a byte-order mark, Excel on Windows garbles Greek.
    return name, text.encode("utf-8-sig" if name.endswith(".csv") else "utf-8")


def script(session: Session) -> str:
    arguments = dict(session.settings)
    if session.view.frames > 1:
        arguments["frame"] = session.frame
    if session.pin:
        arguments["pin"] = session.pinned
    return (
        "import riskviz\n\n"
        "# riskviz.show takes the same arguments, and gives the live page in a notebook.\n"
        f"{call('figures = riskviz.figures', repr(session.lesson.name), **arguments)}\n"
        "for figure in figures.values():\n    figure.show()\n"
    )
