import numpy as np

from riskviz.data.curves import REPEAT, WAVE, outlier_rows, passes
from riskviz.lessons.kit.parameters import MAX_POINTS


def test_a_larger_share_only_adds_outliers():
    few, many = outlier_rows(200, 0.05, 100), outlier_rows(200, 0.2, 100)
    assert (few.sum(), many.sum(), many[few].all()) == (10, 40, True)


def test_every_added_point_gets_its_own_turn():
    points = [(0.5, 100 + number, 0) for number in range(MAX_POINTS)]
    stream = WAVE.draw(3 * REPEAT, 100).with_points(points)
    labels, counts = np.unique(stream.y[stream.y >= 100], return_counts=True)
    assert len(labels) == MAX_POINTS and set(counts) == {3}


def test_each_pass_visits_every_row_once():
    order = passes(10, 25, 100)
    assert len(order) == 25
    assert sorted(order[:10]) == sorted(order[10:20]) == list(range(10))
