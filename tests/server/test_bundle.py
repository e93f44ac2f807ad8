from riskviz.server.bundle import quick_to_start
from riskviz.ui import assets


def test_only_plotlys_outer_functions_are_rewritten():
    """The browser tests run the result."""
    plotly = assets.PLOTLY.read_bytes()
    rewritten = quick_to_start(plotly)
    assert b"var Plotly=(function(){" in rewritten[:1000]
    assert plotly[1000:-10] in rewritten
    assert quick_to_start(plotly + b"more();") == plotly + b"more();"
