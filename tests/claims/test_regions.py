"""What the regions lesson says, measured through its own views on seeds it was not tuned on."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from riskviz import lessons
from riskviz.data import mixtures
from riskviz.learn import colk
from riskviz.learn.risk import cvar
from riskviz.lessons.regions import limit, plane, regions, runs
from riskviz.lessons.regions.task import CORNER, MAX_DICTIONARY, Exam, stream
from riskviz.ui.session import Session

SEEDS = range(100, 105)


def run(**given):
    return Session.shown("regions", **given).run


def page(**given):
    return Session.shown("regions", **given).finished().picture()


def means(**given):
    """Mean accuracy, dictionary size and confidence of the first view."""
    rows = []
    for seed in SEEDS:
        trained = run(seed=seed, **given)
        exam = trained.exam(-1)
        rows.append((exam.accuracy, len(trained.record.model.dictionary), exam.confidence.mean()))
    return np.mean(rows, axis=0)


def final_errors(seed, **given):
    """The per cent test error at the end of each of the twenty runs."""
    first = run(seed=seed, **given)
    models = (learnt(first, number=number) for number in range(runs.RUNS))
    return np.array([100 * (1 - Exam(model, *first.task.test).accuracy) for model in models])


def learnt(trained, steps=regions.STEPS, number=0):
    rows = stream(trained.task, steps, number)
    return colk.train(regions.learner(trained.settings), *rows).model


def test_five_classes_reach_about_96_per_cent_on_few_points(claim):
    scores = np.array([[score.value for score in page(seed=seed).scores] for seed in SEEDS])
    accuracy, bayes, points = scores.T
    assert (accuracy > 0.955).all() and (bayes - accuracy < 0.01).all()
    assert (points <= 42).all()
    claim(
        "slides",
        "An online kernel SVM reaches about 96% on 5 classes of 3 Gaussians.",
        f"{accuracy.mean():.1%} with {points.mean():.0f} dictionary points, beside a Bayes "
        f"accuracy of {bayes.mean():.1%}. We chose the 15 centres, and they set the figure.",
        "reproduces",
        "regions",
    )


def test_the_dictionary_levels_off(claim):
    sizes = []
    for seed in SEEDS:
        trained = run(seed=seed)
        sizes.append([len(learnt(trained, steps).dictionary) for steps in (500, 5000, 50_000)])
    early, shown, late = np.mean(sizes, axis=0)
    assert early > 0.6 * shown and late < 1.3 * shown
    claim(
        "slides",
        "With constant steps the classifier's dictionary stays finite.",
        f"{early:.0f}, {shown:.0f} and {late:.0f} points after 500, 5,000 and 50,000 steps.",
        "reproduces",
        "regions",
    )


def test_each_slider_does_what_the_page_says():
    accuracy, points, confidence = means()
    finer = means(compression_budget=0.004)
    assert finer[1] > 2.5 * points and abs(finer[0] - accuracy) < 0.005
    assert means(bandwidth=0.4)[1] > 2.5 * points
    assert means(bandwidth=2)[0] < accuracy - 0.1
    assert means(step_size=1.5)[0] < accuracy - 0.01
    assert means(ridge=0.05)[2] < 0.6 * confidence
    assert abs(means(risk_weight=0)[0] - accuracy) < 0.005
    heavy = means(risk_weight=3)
    assert heavy[0] < accuracy and heavy[1] > 1.5 * points
    for tracking_rate in (0.001, 1):
        assert abs(means(tracking_rate=tracking_rate)[0] - accuracy) < 0.003


def test_the_sentence_names_the_rare_class_as_the_hardest():
    for seed in SEEDS:
        assert "errs most on class E" in page(data_set="rare_class", seed=seed).sentence


def test_the_sure_zones_are_drawn_where_a_class_leads_by_one():
    pair = run(view="limit", seed=100)
    for level in 0, 1:
        curves = plane.Regions(pair.free.model, pair.task).outline(level)
        scores = np.sort(pair.free.model.scores(curves[~np.isnan(curves[:, 0])]), axis=1)
        assert len(scores) > 200 and np.allclose(scores[:, -1] - scores[:, -2], level, atol=0.1)


@pytest.mark.parametrize("data_set", ["rare_class", "noisy_labels", "moons", "spirals"])
def test_other_mixtures_are_learnt_nearly_as_well_as_bayes(data_set):
    for seed in SEEDS:
        accuracy, bayes, _ = page(data_set=data_set, bandwidth=0.7, seed=seed).scores
        assert -0.003 < bayes.value - accuracy.value < 0.015


def test_penguins_are_tested_on_birds_that_training_never_saw():
    task = run(data_set="penguins", seed=100).task
    (train, _), (test, _) = task.source, task.test
    assert len(train) + len(test) == 342
    assert (cdist(test, stream(task, 5000, 0)[0]).min(axis=1) == 0).mean() < 0.05  # twins only
    assert means(data_set="penguins")[0] > 0.92
    assert page(data_set="penguins").scores[1].text == "–"


def test_the_limit_withdraws_confidence_where_classes_overlap(claim):
    rows = []
    for seed in SEEDS:
        pair = run(view="limit", seed=seed)
        rows.append(
            [
                (
                    exam.accuracy,
                    exam.sure_but_wrong.mean(),
                    *limit.confidence_by_zone(exam, pair.task),
                )
                for exam in pair.finals
            ]
        )
        assert cvar(pair.finals[1].losses, 0.03) <= pair.settings["cvar_limit"]
        assert not limit.draw(pair, limit.FRAMES - 1).notice
    accuracy, mistakes, overlap, clear = np.transpose(rows)  # each (side, seed)
    assert (mistakes[1] <= mistakes[0] / 2).all() and (mistakes[0] > 0.001).all()
    assert (accuracy[1] > accuracy[0] - 0.015).all()
    assert (clear[1] > 1).all()
    # Merely scaling f down would shrink both zones alike.
    assert (overlap[1] / overlap[0] < 0.85 * clear[1] / clear[0]).all()
    accuracy, mistakes, overlap, clear = np.transpose(rows).mean(axis=2)
    claim(
        "slides",
        "A risk constraint prevents confidence where classes overlap.",
        f"Under a CV@R limit (our choice of constraint) confidence falls from {overlap[0]:.2f} to "
        f"{overlap[1]:.2f} there, and from {clear[0]:.2f} to {clear[1]:.2f} where classes are "
        f"clear. Confident mistakes fall from {mistakes[0]:.2%} to {mistakes[1]:.2%}; accuracy is "
        f"{accuracy[0]:.1%} and {accuracy[1]:.1%}.",
        "reproduces",
        "regions",
    )


def test_the_semivariance_term_alone_does_not_withdraw_confidence(claim):
    def overlap(seed, risk_weight):
        trained = run(seed=seed, risk_weight=risk_weight)
        exam = trained.exam(-1)
        return limit.confidence_by_zone(exam, trained.task)[0]

    neutral, slides, heavy = (
        np.mean([overlap(s, weight) for s in SEEDS]) for weight in (0, 0.1, 1)
    )
    assert min(slides, heavy) > 0.75 * neutral
    claim(
        "slides",
        "The same, reading the constraint as COLK's semivariance term.",
        f"Confidence where classes overlap is {neutral:.2f} at η = 0, {slides:.2f} at η = 0.1 and "
        f"{heavy:.2f} at η = 1.",
        "does not reproduce",
        "regions",
    )


def test_the_two_sides_differ_only_in_the_limit():
    pair = run(view="limit", seed=100, cvar_limit=10, tail_fraction=1)
    assert pair.limited.model.multiplier == 0
    assert np.array_equal(pair.free.model.weights, pair.limited.model.weights)


def test_a_slack_limit_leaves_the_confident_mistakes():
    for seed in SEEDS[:3]:
        free, limited = run(view="limit", cvar_limit=2, seed=seed).finals
        assert limited.sure_but_wrong.sum() > free.sure_but_wrong.sum() / 2


def test_wrong_labels_cost_confidence_everywhere():
    for seed in SEEDS[:3]:
        pair = run(view="limit", data_set="noisy_labels", seed=seed)
        free, limited = pair.finals
        assert free.confidence.mean() > 0.7 and limited.confidence.max() < 1
        assert limited.accuracy > free.accuracy - 0.015


def test_an_infeasible_limit_is_explained_and_its_price_climbs():
    for seed in SEEDS[:3]:
        pair = run(view="limit", cvar_limit=0.8, seed=seed)
        prices = [model.multiplier for model in pair.limited.run.snapshots[::7]]
        assert (np.diff(prices) > 0).all() and prices[-1] > 30
        assert "No classifier can" in limit.draw(pair, 0).notice


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"risk_weight": 20}, "diverged"),
        ({"compression_budget": 0.00001}, f"limit of {MAX_DICTIONARY}"),
        ({"compression_budget": 0.1}, "ended with no points"),
        ({"view": "runs", "risk_weight": 20}, "diverged"),
        ({"view": "limit", "bandwidth": 0.2}, f"{MAX_DICTIONARY} dictionary points"),
        ({"view": "limit", "limit_step_size": 0.1}, "too noisy"),
        ({"view": "limit", "cvar_limit": 0.6, "tail_fraction": 0.1}, "It is hard to"),
    ],
)
def test_trouble_gets_its_own_notice(given, words):
    assert words in page(seed=100, **given).notice


@pytest.mark.parametrize("data_set", ["five_classes", "penguins"])
def test_the_limit_warns_exactly_when_the_cvar_shown_is_above_it(data_set):
    warned = set()
    for seed in SEEDS[:3]:
        for bound in 1, 1.2, 2:
            picture = page(view="limit", data_set=data_set, cvar_limit=bound, seed=seed)
            shown = picture.scores[0].text
            assert (float(shown) > bound) == bool(picture.notice) == (shown in picture.notice)
            warned.add(bool(picture.notice))
    assert warned == {True, False}


def test_a_challenge_is_judged_on_the_numbers_shown_and_needs_a_classifier():
    spirals = regions.VIEW.challenges[1]
    for seed in range(3):
        trained = run(data_set="spirals", bandwidth=0.8, compression_budget=0.025, seed=seed)
        accuracy, _, points = (score.text for score in regions.draw(trained, 59).scores)
        assert spirals.solved(trained) == (float(accuracy[:-1]) >= 98.5 and int(points) <= 60)
    for given in {"compression_budget": 0.1}, {"risk_weight": 20}:
        assert page(**given).scores[0].text == "–"
        assert not regions.VIEW.challenges[0].solved(run(**given))


def test_the_twenty_runs_are_scored_by_their_own_test_errors():
    shown = [score.value for score in page(view="runs", seed=100).scores]
    assert shown == pytest.approx(np.percentile(final_errors(100), [0, 50, 100]) / 100)


def test_on_penguins_the_test_tail_is_worse_than_the_limit_and_the_training_tail():
    for seed in SEEDS[:3]:
        pair = run(view="limit", data_set="penguins", cvar_limit=1, seed=seed)
        seen = Exam(pair.limited.model, *pair.task.source)
        assert cvar(seen.losses, 0.03) < cvar(pair.finals[1].losses, 0.03) > 1


def test_a_negative_tilt_gains_next_to_nothing_on_wrong_labels():
    """So the lesson offers none: the hinge's slope is bounded already."""
    X, y = mixtures.five_classes().sample(10_000, 99)
    streams = [mixtures.noisy_labels().sample(regions.STEPS, seed) for seed in SEEDS]

    def accuracy(tilt, step_size):
        chosen = lessons.load("regions", step_size=step_size)[1] | {"risk": "tilt", "tilt": tilt}
        models = (colk.train(regions.learner(chosen), *rows).model for rows in streams)
        return np.mean([model.predict(X) == y for model in models])

    neutral, *tilted = (max(accuracy(t, a) for a in (0.05, 0.1)) for t in (0, -0.5, -1, -2))
    assert max(tilted) < neutral + 0.005 and tilted[-1] < neutral - 0.03


def test_twenty_runs_agree_and_a_heavy_risk_weight_spreads_them(claim):
    usual, neutral, heavy, hasty = (
        np.array([final_errors(seed, **given) for seed in SEEDS])
        for given in ({}, {"risk_weight": 0}, {"risk_weight": 3}, {"step_size": 0.5})
    )
    spread = [errors.std(axis=1).mean() for errors in (usual, neutral, heavy, hasty)]
    assert spread[0] < 0.2 and usual.max() < 5
    assert spread[1] < 0.25 and min(spread[2:]) > 2 * spread[0]
    claim(
        "slides",
        "Online classification is reliable across training runs.",
        f"Over 20 runs the final test error averages {usual.mean():.1f}%, with a standard "
        f"deviation of {spread[0]:.2f} points at η = 0.1. It is {spread[1]:.2f} without the risk "
        f"term, and {spread[2]:.2f} at η = 3.",
        "reproduces",
        "regions",
    )


def test_runs_disagree_mostly_where_there_are_no_data():
    for seed in SEEDS[:3]:
        trained = run(seed=seed)
        X, other = trained.task.test[0][:1000], learnt(trained, number=1)
        anywhere = np.random.default_rng(seed).uniform(-CORNER, CORNER, (3000, 2))
        empty = anywhere[cdist(anywhere, X).min(axis=1) > 0.3]
        far, near = (
            (trained.record.model.predict(P) != other.predict(P)).mean() for P in (empty, X)
        )
        assert far > 2 * near


@pytest.mark.parametrize(
    ("data_set", "point"),
    [("five_classes", (-3.8, -2.5, 3)), ("moons", (3.5, 2.2, 4)), ("penguins", (35.0, 14.0, 1))],
)
def test_an_added_point_wins_a_region(data_set, point):
    for seed in SEEDS:
        before, after = (run(data_set=data_set, seed=seed, points=p) for p in ([], [point]))
        place = after.task.added[0]
        assert before.record.model.predict(place) != point[2]
        assert Exam(after.record.model, place, [point[2]]).margins > 0.8


def test_added_points_that_do_not_fit_the_plot_are_reported():
    picture = page(points=[(46.0, 17.0, 0), (0.0, 0.0, 9)])
    assert "left out" in picture.sentence
    assert picture.scores == page().scores


@pytest.mark.parametrize("data_set", ["five_classes", "spirals"])
def test_the_drawn_boundary_is_where_the_prediction_changes(data_set):
    trained = run(data_set=data_set, seed=100)
    model, (X, _) = trained.record.model, trained.task.test
    outline = plane.Regions(model, trained.task).outline()
    outline = outline[~np.isnan(outline[:, 0])]
    scores = np.sort(model.scores(outline), axis=1)
    assert (scores[:, -1] - scores[:, -2]).max() < 0.1
    X = X[(abs(X) < CORNER - 0.1).all(axis=1)]
    astride = X[model.predict(X) != model.predict(X + 0.03)]
    assert len(astride) > 30 and cdist(astride, outline).min(axis=1).max() < 0.12


def test_the_map_shows_the_rows_that_were_learnt():
    *classes, dictionary, _ = regions.draw(run(seed=100), 15).panels["regions"].traces[2:]
    shown = {x for trace in classes for x in trace["x"]}
    assert len(dictionary["x"]) > 5 and set(dictionary["x"]) <= shown


def test_a_price_that_has_returned_to_zero_is_not_said_to_have_done_nothing():
    assert "back at 0" in page(view="limit", data_set="spirals").sentence
    assert "back at 0" not in page(view="limit").sentence
