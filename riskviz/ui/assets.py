"""The scripts and styles that draw a page."""

import base64
from importlib.resources import files
from pathlib import Path

WEB = Path(__file__).with_name("web")
PLOTLY = Path(str(files("plotly") / "package_data" / "plotly.min.js"))


def joined(*patterns: str) -> str:
    """Files of `web/` as one text, since a widget's script cannot import its neighbours."""
    paths = (path for pattern in patterns for path in sorted(WEB.glob(pattern)))
    return "\n".join(path.read_text(encoding="utf-8") for path in paths)


def script() -> str:
    """Declares `mount`: see web/page/mount.js."""
    return joined("page/*.js", "panels/*.js")


def style() -> str:
    """With its font inside, so that neither a notebook nor an export makes a request."""
    font = base64.b64encode((WEB / "font/stix-two-math-subset.woff2").read_bytes()).decode()
    face = f'@font-face {{ font-family: "riskviz math"; src: url(data:font/woff2;base64,{font}); }}'
    return f"{face}\n{joined('page/*.css', 'panels/*.css', 'layouts/*.css')}"
