import re

from riskviz.server.bundle import quick_to_start
from riskviz.ui import assets


def test_only_plotlys_two_ends_are_rewritten():
    """The browser tests run the result."""
    plotly = assets.PLOTLY.read_bytes()
    rewritten = quick_to_start(plotly)
    assert b"var Plotly=(function(){" in rewritten[:1000]
    assert re.search(rb"\.register\(\[[\w$]+\(\)\]\)", rewritten[-3000:])
    assert plotly[1000:-3000] in rewritten


def test_a_bundle_of_another_shape_is_left_as_it_is():
    other = assets.PLOTLY.read_bytes().replace(b'"heatmap"', b"'heatmap'") + b"more();"
    assert quick_to_start(other) == other
