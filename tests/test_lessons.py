"""What every lesson owes, whichever they are."""

import json
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import plotly.graph_objects as go
import pytest

import riskviz
from riskviz import lessons
from riskviz.lessons.kit import Choice, Figure, Number
from riskviz.ui import downloads, scene
from riskviz.ui.session import Session

LESSONS = {name: lessons.load(name)[0] for name in lessons.catalogue()}
VIEWS = [(name, view.name) for name, lesson in LESSONS.items() for view in lesson.views]
NOTEBOOKS = Path(__file__).parents[1] / "notebooks"
every_view = pytest.mark.parametrize(("name", "view"), VIEWS)


def opened(name, view):
    return Session(LESSONS[name], LESSONS[name].defaults | {"view": view})


def shown(session):
    view = session.view
    return [session.lesson.declared[name] for name in (*view.controls, *view.more)]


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
        json.loads(scene.pack(figure)[0])


def page_and_study_start(session):
    """The picture, with the first that the study gives: whole studies would take too long."""
    study = session.view.study
    if study and not study.button:
        session.record(next(step for step in study.run(session.run) if step.picture))
    return session.picture()


@every_view
def test_the_default_page_is_whole_and_valid_plotly(name, view):
    session = opened(name, view)
    picture = session.lesson.picture(session.settings)
    assert_sound(picture, session.settings)
    if not (session.view.study and session.view.study.button):
        assert set(picture.panels) == set(" ".join(session.view.grid).split())
    for figure in plots(scene.with_ghosts(picture, picture)).values():
        go.Figure(figure.spec())
        assert downloads.figure_csv(figure).count("\n") > 1
    assert session.view.tries
    assert all(parameter.help for parameter in shown(session))


@every_view
def test_every_control_at_both_ends_draws_on_the_same_axes(name, view):
    start = opened(name, view).picture()
    for parameter in shown(opened(name, view)):
        if isinstance(parameter, Number):
            values = {parameter.stops()[0], parameter.stops()[-1], *parameter.bounds}
        else:
            values = list(parameter.options) if isinstance(parameter, Choice) else []
        for value in values:
            session = opened(name, view)
            try:
                session.change({parameter.name: value})
            except ValueError:
                assert parameter.name in session.lesson.shaping  # only data may be unusable
            picture = page_and_study_start(session)
            assert_sound(picture, {parameter.name: value})
            if isinstance(parameter, Number) and name != "lab":
                for panel, before in plots(start).items():
                    after = picture.panels[panel]
                    ranges = [(f.x["range"], f.y["range"]) for f in (before, after)]
                    assert ranges[0] == ranges[1], (parameter.name, panel)


@every_view
def test_random_combinations_draw_or_explain(name, view):
    random = np.random.default_rng(100)
    session = opened(name, view)
    for _ in range(6):
        changes = {"seed": int(random.integers(1000))} if "seed" in session.settings else {}
        for parameter in shown(session):
            if isinstance(parameter, Number):
                changes[parameter.name] = float(random.choice(parameter.stops()))
            elif isinstance(parameter, Choice) and parameter.name not in session.lesson.shaping:
                changes[parameter.name] = str(random.choice(list(parameter.options)))
        session.change(changes)
        session.seek(int(random.integers(session.view.frames)))
        assert_sound(page_and_study_start(session), changes)


@every_view
def test_every_frame_draws_and_every_preset_loads(name, view):
    session = opened(name, view)
    for frame in range(session.view.frames):
        session.seek(frame)
        assert_sound(session.picture(), frame)
    for preset, settings in session.view.presets.items():
        session.apply_preset(preset)
        assert settings.items() <= session.settings.items()
        assert_sound(session.picture(), preset)


@pytest.mark.parametrize("name", LESSONS)
def test_challenges_start_unsolved_and_can_be_solved_with_the_controls(name):
    challenges = [(view, c) for view in LESSONS[name].views for c in view.challenges]
    assert challenges
    for view, challenge in challenges:
        session = opened(name, view.name)
        assert not challenge.solved(session.run), challenge.text
        session.change(challenge.solution)
        assert challenge.solved(session.run), challenge.text
        reachable = {parameter.name: parameter for parameter in shown(session)}
        for setting, value in challenge.solution.items():
            if isinstance(session.lesson.declared[setting], Number) and setting != "seed":
                assert value in reachable[setting].stops(), (challenge.text, setting)


@pytest.mark.parametrize(("name", "view"), [v for v in VIEWS if opened(*v).view.poke])
def test_an_added_point_changes_the_scores(name, view):
    session = opened(name, view)
    before = session.picture()
    figure = before.panels[session.view.poke.figure]
    for share in (0.3, 0.5, 0.9):
        session.poke(*(np.interp(share, (0, 1), axis["range"]) for axis in (figure.x, figure.y)))
    assert [s.value for s in session.picture().scores] != [s.value for s in before.scores]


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


def test_only_the_lab_loads_pandas_or_scikit_learn():
    code = f"""
import sys, riskviz
assert "numpy" not in sys.modules
for name, view in {[pair for pair in VIEWS if pair[0] != "lab"]}:
    riskviz.show(name, view=view).session.picture()
assert not {{"pandas", "sklearn"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
