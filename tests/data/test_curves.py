import numpy as np
import pytest

from riskviz.data.curves import REPEAT, WAVE, outlier_rows, passes
from riskviz.lessons.kit.parameters import MAX_POINTS


def test_a_larger_share_only_adds_outliers():
    few, many = outlier_rows(200, 0.05, 100), outlier_rows(200, 0.2, 100)
    assert (few.sum(), many.sum(), many[few].all()) == (10, 40, True)


@pytest.mark.parametrize(("count", "turns"), [(1, 5), (20, 5), (MAX_POINTS, 2)])
def test_added_points_recur_equally_and_take_at_most_a_third_of_the_stream(count, turns):
    points = [(0.5, 100 + number, 0) for number in range(count)]
    stream = WAVE.draw(5 * REPEAT, 100).with_points(points)
    labels, counts = np.unique(stream.y[stream.y >= 100], return_counts=True)
    assert len(labels) == count and set(counts) == {turns}
    assert counts.sum() <= len(stream) / 3


def test_each_pass_visits_every_row_once():
    order = passes(10, 25, 100)
    assert len(order) == 25
    assert sorted(order[:10]) == sorted(order[10:20]) == list(range(10))
