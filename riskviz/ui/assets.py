"""The scripts and styles that draw a page."""

from importlib.resources import files
from pathlib import Path

WEB = Path(__file__).with_name("web")
PLOTLY = Path(str(files("plotly") / "package_data" / "plotly.min.js"))


def joined(*names: str) -> str:
    """Files of `web/` as one text, since a widget's script cannot import its neighbours."""
    return "\n".join((WEB / name).read_text(encoding="utf-8") for name in names)
