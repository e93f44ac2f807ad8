"""What every lesson owes, whichever they are."""

import csv
import io
import json
import re
import subprocess
import sys
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import plotly.graph_objects as go
import pytest

import riskviz
from riskviz import lessons
from riskviz.lessons.kit import Choice, Figure, Lesson, Number, Picture, marks
from riskviz.lessons.kit.ghosts import with_ghosts
from riskviz.lessons.kit.spreadsheet import figure_csv
from riskviz.ui.session import Session

LESSONS = {name: lessons.load(name)[0] for name in lessons.catalogue()}
VIEWS = [(name, view.name) for name, lesson in LESSONS.items() for view in lesson.views]
NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
POSITION = r"\b(left|right|middle|top|bottom|upper|lower)(-hand)? (plot|map|panel|figure|table)"
every_view = pytest.mark.parametrize(("name", "view"), VIEWS)


@dataclass
class Page:
    lesson: Lesson
    settings: dict

    @property
    def view(self):
        return self.lesson.view(self.settings)

    @property
    def controls(self):
        return {name: self.lesson.declared[name] for name in (*self.view.controls, *self.view.more)}

    @cached_property
    def run(self):
        return self.view.run(self.settings)

    def changed(self, changes):
        lesson, settings, problems = self.lesson.resolve(changes, self.settings)
        assert not problems
        return Page(lesson, settings)

    def picture(self, frame=None):
        return self.view.draw(self.run, self.view.opening_frame if frame is None else frame)

    def with_study_begun(self, frame=None):
        """With the first picture that the study gives: whole studies would take too long."""
        study = self.view.study
        steps = study.run(self.run) if study and not study.button else ()
        first = next((step.picture for step in steps if step.picture), Picture({}, ""))
        return self.picture(frame).plus(first)


def opened(name, view):
    return Page(*lessons.load(name, view=view))


def plots(picture):
    return {name: panel for name, panel in picture.panels.items() if isinstance(panel, Figure)}


def assert_sound(picture, settings):
    """A plot or a plain explanation: no NaN in words, and nothing blank without a notice."""
    words = [picture.sentence, picture.notice, *(score.text for score in picture.scores)]
    for panel in picture.panels.values():
        words += [panel.title, *(cell for row in getattr(panel, "rows", ()) for cell in row)]
    assert not re.search(r"\b(nan|inf|None)\b", " ".join(words)), (settings, words)
    assert picture.sentence or picture.notice, settings
    for name, figure in plots(picture).items():
        drawn = any(np.isfinite(np.asarray(t["y"], dtype=float)).any() for t in figure.traces)
        assert drawn or picture.notice, (settings, name)
        assert_real_numbers(figure, (settings, name))


def assert_real_numbers(figure, where):
    """The CSV gives values, wherever the plot gives only places."""
    for trace in figure.traces:
        assert marks.series(trace) or trace.get("meta") != "ghost", where
        for key, axis in ("x", figure.x), ("y", figure.y):
            if marks.series(trace) and len(trace[key]):
                only_places = "ticktext" in axis or axis.get("visible") is False
                assert key in trace.get("real", {}) or not only_places, (where, trace["name"], key)


@every_view
def test_the_default_page_is_whole_and_valid_plotly(name, view):
    page = opened(name, view)
    picture = Session(page.lesson, page.settings).finished().picture()
    assert_sound(picture, page.settings)
    if not (page.view.study and page.view.study.button):
        assert set(picture.panels) == set(" ".join(page.view.grid).split())
    for figure in plots(with_ghosts(picture, picture)).values():
        go.Figure(figure.spec())
    assert page.view.tries
    assert all(parameter.help for parameter in page.controls.values())


@every_view
def test_each_figure_s_csv_has_named_columns_and_series(name, view):
    page = opened(name, view)
    for panel, figure in plots(page.with_study_begun()).items():
        header, *rows = csv.reader(io.StringIO(figure_csv(figure)))
        assert all(header) and len(set(header)) == len(header), (panel, header)
        assert rows or page.view.study.button, panel
        assert all(row[0] and len(row) == len(header) for row in rows), panel


@every_view
def test_a_run_with_no_result_leaves_no_stand_in_for_it_in_a_csv(name, view):
    page = opened(name, view)
    steps = {n: each.bounds[1] for n, each in page.controls.items() if n.endswith("step_size")}
    for panel, figure in plots(page.changed(steps).with_study_begun()).items():
        assert not re.search(r",-?(1000000\.0|inf)\b", figure_csv(figure)), panel


@every_view
def test_the_view_has_equations_and_no_hint_names_a_position(name, view):
    page = opened(name, view)
    equations = page.view.equations
    assert equations(page.settings) if callable(equations) else equations
    hints = [*page.view.tries, *(parameter.help for parameter in page.controls.values())]
    hints += [page.picture().sentence, page.view.poke.hint if page.view.poke else ""]
    assert not re.search(POSITION, " ".join(hints))
    if page.view.slider:
        control, values = page.view.slider
        assert [page.controls[control].check(value) for value in values] == list(values)


@every_view
def test_every_control_at_both_ends_draws_on_the_same_axes(name, view):
    page = opened(name, view)
    start = page.picture()
    for parameter in page.controls.values():
        if isinstance(parameter, Number):
            values = {parameter.stops()[0], parameter.stops()[-1], *parameter.bounds}
        else:
            values = list(parameter.options) if isinstance(parameter, Choice) else []
        for value in values:
            moved = page.changed({parameter.name: value})
            # Studies are slow, so they meet only the ends of a domain, which are the hardest.
            inside = isinstance(parameter, Number) and value not in parameter.bounds
            picture = moved.picture() if inside else moved.with_study_begun()
            assert_sound(picture, {parameter.name: value})
            if isinstance(parameter, Number) and name != "lab":
                for panel, before in plots(start).items():
                    after = picture.panels[panel]
                    ranges = [(f.x["range"], f.y["range"]) for f in (before, after)]
                    assert ranges[0] == ranges[1], (parameter.name, panel)


@every_view
def test_random_combinations_draw_or_explain(name, view):
    random = np.random.default_rng(100)
    page = opened(name, view)
    for _ in range(6):
        changes = {"seed": int(random.integers(1000))} if "seed" in page.settings else {}
        for parameter in page.controls.values():
            if parameter.name in page.lesson.premises:
                continue
            if isinstance(parameter, Number):
                changes[parameter.name] = float(random.choice(parameter.stops()))
            elif isinstance(parameter, Choice):
                changes[parameter.name] = str(random.choice(list(parameter.options)))
        frame = int(random.integers(page.view.frames))
        assert_sound(page.changed(changes).with_study_begun(frame), changes)


@every_view
def test_every_frame_and_every_preset_draws(name, view):
    page = opened(name, view)
    for frame in range(page.view.frames):
        assert_sound(page.picture(frame), frame)
    for preset, settings in page.view.presets.items():
        assert_sound(page.changed(settings).picture(), preset)


@pytest.mark.parametrize("name", LESSONS)
def test_the_controls_solve_each_challenge_and_no_preset_does(name):
    pages = [opened(name, view.name) for view in LESSONS[name].views]
    challenges = [(page, challenge) for page in pages for challenge in page.view.challenges]
    assert challenges
    for page, challenge in challenges:
        assert challenge.solved(page.changed(challenge.solution).run), challenge.text
        for setting, value in challenge.solution.items():
            if isinstance(page.lesson.declared[setting], Number) and setting != "seed":
                assert value in page.controls[setting].stops(), (challenge.text, setting)
        # Views share their settings, so another view's preset is one click away too.
        presets = (each for other in pages for each in other.view.presets.values())
        asked = (each.settings for each in page.view.predictions)
        for preset in ({}, *presets, *asked):
            assert not challenge.solved(page.changed(preset).run), (challenge.text, preset)
        assert all(goal.text for goal in challenge.judge(page.run))


@pytest.mark.parametrize("name", LESSONS)
def test_each_lesson_has_predictions_whose_verdicts_are_among_their_answers(name):
    pages = [opened(name, view.name) for view in LESSONS[name].views]
    predictions = [(page, each) for page in pages for each in page.view.predictions]
    assert predictions
    for page, prediction in predictions:
        answer, reason = prediction.verdict(page.changed(prediction.settings).run)
        assert answer in prediction.answers and len(prediction.answers) > 1
        assert re.search(r"\d", reason), "The reason should quote the run."


@pytest.mark.parametrize(("name", "view"), [v for v in VIEWS if opened(*v).view.poke])
def test_an_added_point_changes_the_scores(name, view):
    page = opened(name, view)
    before = page.picture()
    figure = before.panels[page.view.poke.figure]
    x, y = (np.interp((0.3, 0.5, 0.9), (0, 1), axis["range"]) for axis in (figure.x, figure.y))
    after = page.changed({"points": np.c_[x, y, np.zeros(3)].tolist()}).picture()
    assert [score.text for score in after.scores] != [score.text for score in before.scores]


@pytest.mark.parametrize("name", LESSONS)
def test_each_lesson_has_a_notebook_that_shows_it(name):
    (path,) = NOTEBOOKS.glob(f"{lessons.catalogue()[name].PLACE:02}-{name}.ipynb")
    cells = [cell for cell in json.loads(path.read_text("utf-8"))["cells"] if "outputs" in cell]
    assert any(f'riskviz.show("{name}"' in "".join(cell["source"]) for cell in cells)
    assert not any(cell["outputs"] for cell in cells)


def test_figures_follow_the_settings_and_refuse_bad_ones():
    first, again, other = (riskviz.figures("regions", seed=seed) for seed in (3, 3, 4))
    assert all(first[name].to_json() == again[name].to_json() for name in first)
    assert any(first[name].to_json() != other[name].to_json() for name in first)
    for bad in (float("nan"), -1, "0.1", True, None):
        with pytest.raises(ValueError, match="step_size must be a number from"):
            riskviz.figures("regions", step_size=bad)
    with pytest.raises(ValueError, match="'alpha' is not one of the settings"):
        riskviz.show("regions", alpha=0.1)
    with pytest.raises(ValueError, match="no lesson 'nope'"):
        riskviz.show("nope")


def test_figures_give_any_frame_and_a_pinned_run():
    first, last = (riskviz.figures("regions", frame=frame)["size"].data[0] for frame in (0, None))
    assert first.x[-1] < last.x[-1]
    ghost, live = riskviz.figures("regions", seed=1, pin={"seed": 0})["size"].data
    assert np.array_equal(ghost.y, last.y) and not np.array_equal(live.y, last.y)
    with pytest.raises(ValueError, match="frame must be a whole number"):
        riskviz.figures("regions", frame=1000)
    with pytest.raises(ValueError, match="pin: seed must be"):
        riskviz.figures("regions", pin={"seed": -1})


def test_only_the_lab_loads_pandas_or_scikit_learn():
    code = f"""
import sys, riskviz
assert "numpy" not in sys.modules
from riskviz.ui.visit import opening
for name, view in {[pair for pair in VIEWS if pair[0] != "lab"]}:
    opening(f"lesson={{name}}&view={{view}}")
    riskviz.show(name, view=view)
assert not {{"pandas", "sklearn"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
