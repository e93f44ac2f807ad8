"""The scripts and styles of a page: compressed once, under an address that their content names."""

import gzip
import hashlib
import re
from collections.abc import Iterable
from pathlib import Path

from riskviz.ui import assets

WEB = Path(__file__).with_name("web")
EXTENSIONS = [
    "anywidget",
    "@jupyter-widgets/jupyterlab-manager",
    "@voila-dashboards/widgets-manager8",
]


class Bundle:
    def __init__(self, voila_folders: list[str], extension_folders: list[str]) -> None:
        boot = (WEB / "boot.js").read_text(encoding="utf-8")
        files = {
            "plotly.js": quick_to_start(assets.PLOTLY.read_bytes()),
            "page.js": f"(() => {{'use strict';\n{assets.script()}\n{boot}\n}})()".encode(),
            "page.css": assets.style().encode(),
        }
        files |= _scripts("voila", map(Path, voila_folders))
        for name in EXTENSIONS:
            folders = (Path(folder, name, "static") for folder in extension_folders)
            files |= _scripts(f"extensions/{name}/static", folders)
        self.zipped = {name: gzip.compress(data, 6, mtime=0) for name, data in files.items()}
        self.version = hashlib.sha256(b"".join(self.zipped.values())).hexdigest()[:12]


def quick_to_start(plotly: bytes) -> bytes:
    """plotly.js, edited at its two ends. A bundle of another shape is left as it is.

    Beside its built-in scatter it sets up only the heatmap, and not some fifty kinds of plot. And
    its two outer arrows become functions in brackets, which a browser compiles as they download.
    """
    if heatmap := re.search(rb'moduleType:"trace",name:"heatmap",[^;]*;var ([\w$]+)=', plotly):
        kinds = rb"\.register\(\[[\w$(),]*,(%s\(\)),[\w$(),]*\]\)" % re.escape(heatmap[1])
        plotly = re.sub(kinds, rb".register([\1])", plotly, count=1)
    arrows = rb'this, \(\) => \{(\s*"use strict";var Plotly=)\(\(\)=>\{(.*)\}\)\);\s*\Z'
    functions = rb"this, (function () {\1(function(){\2})));"
    return re.sub(arrows, functions, plotly, count=1, flags=re.DOTALL)


def _scripts(prefix: str, folders: Iterable[Path]) -> dict[str, bytes]:
    """Of two files with one name, the earlier folder's is used, as in Jupyter."""
    paths = {path.name: path for folder in [*folders][::-1] for path in sorted(folder.glob("*.js"))}
    return {f"{prefix}/{name}": path.read_bytes() for name, path in paths.items()}
