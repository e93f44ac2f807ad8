from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from riskviz import prepare_table, read_table
from riskviz.data import features, prepare, real
from riskviz.data.tables import TableError

pytestmark = pytest.mark.filterwarnings("error")

ROWS = np.arange(100)


def table(**columns):
    return pd.DataFrame(
        {"x": ROWS * 0.5, **columns} | ({} if "y" in columns else {"y": ROWS * 2.0})
    )


def in_order(frame, *features, **options):
    prepared = prepare_table(frame, "y", features or None, shuffle=False, **options)
    X = np.vstack([prepared.X_train, prepared.X_validation, prepared.X_test])
    return prepared, X, " ".join(prepared.report)


def test_the_split_is_a_seeded_partition_that_keeps_rows_whole():
    first, again, other = (prepare_table(table(), "y", seed=seed) for seed in (100, 100, 101))
    parts = [first.y_train, first.y_validation, first.y_test]
    assert list(map(len, parts)) == [60, 20, 20]
    assert sorted(np.concatenate(parts)) == list(ROWS * 2)
    assert np.array_equal(first.X_test[:, 0] * 4, first.y_test)
    assert np.array_equal(first.X_train, again.X_train)
    assert not np.array_equal(first.X_train, other.X_train)


def test_row_order_is_kept_on_request():
    assert np.array_equal(in_order(table())[1][:, 0], ROWS * 0.5)


@pytest.mark.parametrize("seed", range(100, 105))
def test_classes_are_spread_evenly_and_the_rarest_is_trained_on(seed):
    prepared = prepare_table(table(y=["c"] + ["b"] * 10 + ["a"] * 89), "y", seed=seed)
    assert prepared.class_names == ("a", "b", "c")
    assert np.bincount(prepared.y_train).tolist() == [53, 6, 1]
    assert np.bincount(prepared.y_test).tolist() == [18, 2]
    assert (prepared.X_train[prepared.y_train == 1] <= 5).all()


def test_only_training_rows_decide_the_median_and_the_levels():
    amount = np.where(ROWS < 60, ROWS % 3, 1000.0)
    amount[[98, 99]] = np.nan, np.inf
    shop = np.where(ROWS < 60, np.array(["a", "b", "c"])[ROWS % 3], "new")
    prepared, X, report = in_order(table(amount=amount, shop=shop), "amount", "shop")
    assert prepared.feature_names == ("amount", "shop = a", "shop = b", "shop = c")
    assert X[[1, 98, 99]].tolist() == [[1, 0, 1, 0], [1, 0, 0, 0], [1, 0, 0, 0]]
    assert "2 missing or infinite values" in report and "40 rows" in report


@pytest.mark.parametrize(
    ("column", "reason"),
    [
        (7, "constant"),
        ("same", "constant"),
        (np.nan, "no values"),
        (None, "no values"),
        ([f"name {row}" for row in ROWS], "identifier"),
        ([f"{row:05}" for row in ROWS], "identifier"),
        (ROWS, "numbers the rows"),
    ],
)
def test_an_unusable_column_is_left_out_by_name(column, reason):
    frame = table(user_id=column)
    prepared, _, report = in_order(frame)
    assert prepared.feature_names == ("x",)
    assert "“user_id”" in report and reason in report
    assert prepare.suggest_features(frame, "y") == ["x"]


@pytest.mark.parametrize(
    ("pair", "expected"),
    [
        (pd.array([False, True], dtype="boolean"), [0, 1]),
        (pd.array([3, 4], dtype="Int8"), [3, 4]),
        (pd.array([3.5, 4], dtype="Float32"), [3.5, 4]),
        (pd.array(["a", "b"], dtype="string"), [0, 1]),
        (pd.Categorical(["a", "b"], categories=["z", "b", "a"]), [0, 1]),
        (pd.to_datetime(["1970-01-02", "1970-01-04"], utc=True), [1, 3]),
        (pd.to_datetime(["1970-01-02", "1970-01-04"]).date, [1, 3]),
        (pd.to_timedelta(["12h", "48h"]), [0.5, 2]),
        (pd.period_range("1970-01-02", periods=2), [1, 2]),
        (pd.arrays.SparseArray([0.0, 2.0]), [0, 2]),
        ([Decimal("1.5"), Decimal(2)], [1.5, 2]),
        (["1.5", 2], [1.5, 2]),
        ([[1], [2]], [0, 1]),
    ],
)
def test_any_type_of_column(pair, expected):
    column = pd.Series(pair).take(ROWS % 2).reset_index(drop=True).where(ROWS < 99)
    _, X, _ = in_order(table(column=column), "column")
    assert X[:2, 0].tolist() == expected
    assert X.dtype == float and np.isfinite(X).all()


def test_any_names_and_index_and_the_frame_is_untouched():
    frame = table(z=np.where(ROWS, -ROWS, np.nan)).set_axis([0, 0, ("a", "b")], axis=1)
    frame.index = ROWS % 2
    before = frame.copy()
    assert prepare_table(frame, ("a", "b")).feature_names == ("0", "0 (2)")
    pd.testing.assert_frame_equal(frame, before)


def test_rows_without_a_target_are_dropped_and_counted():
    prepared, X, report = in_order(table(y=[np.nan, np.inf, *ROWS[2:]]))
    assert (X[0, 0], prepared.y_train[0]) == (1, 2)
    assert "Dropped 2 rows" in report


def test_classes_are_named_in_order_and_oddities_reported():
    prepared, _, report = in_order(table(y=[10.0, 2.0] * 49 + [np.nan, 3]), task="classification")
    assert prepared.class_names == ("2", "3", "10")
    assert prepared.y_train[:2].tolist() == [2, 0]
    assert "No training row has class “3”" in report
    assert "look alike" in in_order(table(y=["yes", "Yes", "no", "no"] * 25))[2]


def test_many_levels_are_capped():
    _, X, report = in_order(table(town=[f"t{row % 25}" for row in ROWS]), "town")
    assert X.shape == (100, 20) and "20 rows" in report


@pytest.mark.parametrize(
    ("frame", "options", "message"),
    [
        (table()[:9], {}, "at least 10"),
        (table()[:0], {}, "at least 10"),
        (table(y=1), {}, "nothing to predict"),
        (table(y=ROWS > 80), {"shuffle": False}, "constant in the training rows"),
        (table(y=["a", "b"] * 50), {"task": "regression"}, "holds “a”"),
        (table(), {"task": "classification"}, "at most 50"),
        (table()[:20], {"task": "classification"}, "too few rows"),
        (table(), {"task": "ranking"}, "task must"),
        (table(), {"features": ["z"]}, "no column “z”"),
        (table(), {"features": ["x", "y"]}, "is the target"),
        (table(), {"features": []}, "at least one feature"),
        (table(z=1), {"features": "z"}, "No usable feature.*constant"),
        (np.zeros((20, 2)), {}, "DataFrame"),
    ],
)
def test_an_unusable_choice_names_its_cause(frame, options, message):
    with pytest.raises(TableError, match=message):
        prepare_table(frame, "y", **options)


def test_too_many_encoded_numbers_are_refused(monkeypatch):
    monkeypatch.setattr(features, "MAX_ENCODED_CELLS", 400)
    with pytest.raises(TableError, match="fewer features"):
        prepare_table(table(shop=list("abcd") * 25), "y")


@pytest.mark.parametrize(
    ("name", "target", "task"),
    [("engel", "foodexp", "regression"), ("penguins", "species", "classification")],
)
def test_suggestions_for_the_bundled_data(name, target, task):
    frame = read_table(real.BUNDLED[name])
    assert prepare.suggest_target(frame) == target
    assert prepare.suggest_task(frame, target) == task


@pytest.mark.parametrize(
    ("values", "is_counter"),
    [
        (ROWS + 1, True),
        (ROWS[::-1], True),
        (ROWS + 10_001, True),
        (np.delete(np.arange(1, 111), slice(0, None, 11)), True),
        (np.random.default_rng(100).permutation(ROWS), True),
        (ROWS + 1_901, False),
        (ROWS + 400, False),
        (ROWS * 5, False),
    ],
)
def test_a_row_counter_is_known_by_its_counting(values, is_counter):
    frame = table(Zeile=values)
    assert ("Zeile" not in prepare_table(frame, "y").feature_names) == is_counter
    assert ("Zeile" not in prepare.suggest_features(frame, "y")) == is_counter
    assert prepare_table(frame, "y", ["Zeile"]).feature_names == ("Zeile",)
    assert prepare_table(frame[["Zeile", "y"]].assign(site="A"), "y").feature_names == ("Zeile",)


def test_a_count_that_may_be_a_year_is_pointed_out():
    assert "“Nr” counts by 1," in " ".join(prepare_table(table(Nr=ROWS + 501), "y").report)
    assert "“Nr” counts by 10," in " ".join(prepare_table(table(Nr=10 * ROWS), "y").report)


def test_text_that_is_nearly_all_numbers_is_numeric():
    cells = ["about 5", *map(str, ROWS[1:] * 3)]
    _, X, report = in_order(table(size=cells), "size")
    assert X[:3, 0].tolist() == [90, 3, 6] and "“about 5” on row 0" in report
    assert "Dropped 1 row" in in_order(table(y=cells))[2]


def test_a_target_is_suggested_only_if_it_can_be_predicted():
    assert (
        prepare.suggest_target(pd.DataFrame({"x": ROWS * 0.5, "check": ["ok", None] * 50})) == "x"
    )
    assert prepare.suggest_target(pd.DataFrame({"check": ["ok", None] * 50})) is None


def test_a_column_is_described():
    amount = features.Column(pd.Series([1.0, 1, 5, None]))
    assert (amount.kind, amount.missing, amount.counts) == ("number", 0.25, [2, 1])
    shop = features.Column(pd.Series(["a", "b", "b"]))
    assert (shop.kind, shop.missing, shop.counts) == ("text", 0, [2, 1])
    assert features.Column(pd.Series([None, None])).kind == "empty"
