import csv
import io

import numpy as np
import pytest

from riskviz.data.curves import WAVE
from riskviz.learn.colk import COLKSettings
from riskviz.lessons.kit import Figure, Goal, Number, Picture, Score, marks, words
from riskviz.lessons.kit.ghosts import with_ghosts
from riskviz.lessons.kit.records import record
from riskviz.lessons.kit.spreadsheet import figure_csv
from riskviz.lessons.kit.studies import best
from riskviz.settings import CVAR_SGD

X, Y = marks.axis("ε & δ", 0, 1), marks.axis("loss", 0.1, 10, log=True)


def rows(figure):
    return list(csv.reader(io.StringIO(figure_csv(figure))))


@pytest.mark.parametrize(
    ("value", "spec", "text"),
    [
        (999.7, ".3g", "1,000"),
        (120, ".2g", "120"),
        (-2e-5, ".3g", "−2×10⁻⁵"),
        (-0.0, ".3g", "0"),
        (0.05, "+.1%", "+5.0%"),
        (12345, "d", "12,345"),
        (np.inf, ".2f", "–"),
    ],
)
def test_the_number_format(value, spec, text):
    assert words.number(value, spec) == text


def test_a_tally_counts_ties_apart_from_losses():
    assert words.tally([1, 1, 3], [1, 1.02, 1], "B") == "ties with B on 2 of 3 and loses on 1"
    assert words.tally([0, 0], [0, 0], "B") == "ties with B on all 2"


def test_a_goal_is_judged_as_shown():
    met = [Goal(Score("", x, ".1%"), at_least=0.985).met for x in (0.9844, 0.9846, np.nan, None)]
    assert met == [False, True, False, False]


def test_a_csv_holds_real_numbers_in_named_series():
    traces = [
        marks.line([0, 1], [1, 1]),
        marks.within(marks.dots([0.1, 0.2], [2, 100], "a < b"), y=Y),
        marks.line([0, np.nan, 1], [3, np.nan, np.nan], series="=hidden"),
        marks.dots([0], [4], series="placed", real={"x": ["first"]}),
        marks.no_result([0.5], Y),
    ]
    assert 8 < traces[1]["y"][1] < 10
    assert rows(Figure("", traces, X, Y)) == [
        ["series", "ε & δ", "loss"],
        ["a < b", "0.1", "2.0"],
        ["a < b", "0.2", "100.0"],
        ["'=hidden", "0.0", "3.0"],
        ["'=hidden", "1.0", ""],
        ["placed", "first", "4.0"],
        ["no result", "0.5", ""],
    ]


def test_a_csv_lists_a_grid_by_cell_and_tells_a_pinned_run_apart():
    grid = marks.shading([0, 1], [5], [[7, 8]], [], 0, 1, series="map")
    figure = Figure("", [grid, marks.dots([0], [1], "f", ghost=True)], X, Y, columns=["x"])
    picture = Picture({"plot": figure}, "")
    assert rows(with_ghosts(picture, picture).panels["plot"]) == [
        ["series", "x", "loss", "value"],
        ["pinned f", "0.0", "1.0", ""],
        ["map", "0.0", "5.0", "7.0"],
        ["map", "1.0", "5.0", "8.0"],
        ["f", "0.0", "1.0", ""],
    ]


@pytest.mark.parametrize(
    ("changes", "clean", "failure", "scored"),
    [
        ({}, None, "", [True, True]),
        ({"step_size": 3}, None, "diverged", [True, False]),
        ({"compression_budget": 1}, None, "learnt nothing", [False, False]),
        ({"ridge": 20}, WAVE.truth(), "learnt nothing", [False, False]),
    ],
)
def test_a_record_has_no_score_where_there_is_no_result(changes, clean, failure, scored):
    rows, learner = WAVE.draw(500, 100), COLKSettings(risk_weight=0, **changes)
    made = record("It", learner, rows.X, rows.y, [1, 500], score=lambda _: 1, clean=clean)
    assert (made.failure, np.isfinite(made.scores).tolist()) == (failure, scored)
    assert made.notice.startswith("It ") == bool(failure)


def test_the_best_candidate_has_a_result():
    assert best([np.nan, 3, 2, np.nan], lambda score: score) == 2


def test_a_slider_cannot_leave_its_setting_s_domain():
    assert Number.of(CVAR_SGD["ridge"], 0.01, 1, zero=True).stops()[:2] == [0, 0.01]
    with pytest.raises(ValueError, match="step_size must be"):
        Number.of(CVAR_SGD["step_size"], 0.01, 1, zero=True)
