"""A session as the plain data that the browser draws. Keys that hold HTML say so."""

import base64
import math
from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from riskviz.course.typeset import equations, with_terms
from riskviz.lessons.kit import Challenge, Custom, Figure, Prediction, Table
from riskviz.ui.controls import controls
from riskviz.ui.session import Session

Scene = dict[str, Any]


def compose(session: Session) -> Scene:
    return of_settings(session) | of_frame(session)


def of_settings(session: Session) -> Scene:
    """The parts that stay as they are during Play."""
    lesson, view, settings = session.lesson, session.view, session.settings
    views = lesson.views if session.shows("view") else ()
    everything = session.only is None
    presets = session.presets if view.presets and everything else {}
    pinned = [(lesson.declared[name], was, settings[name]) for name, was in session.pinned.items()]
    return {
        "key": f"{lesson.name}/{view.name}",
        "lesson": lesson.name,
        "title": lesson.title,
        "view": view.name,
        "views": [{"name": each.name, "label": each.label} for each in views],
        "questionHtml": with_terms(view.question),
        "grid": list(view.grid),
        "equationsHtml": equations(lesson, settings),
        "controls": controls(session),
        "only": session.only,
        "presets": list(presets),
        "preset": next((name for name, each in presets.items() if each == settings), ""),
        "triesHtml": [with_terms(text) for text in view.tries],
        "challenges": [_challenge(each, session.run) for each in view.challenges],
        "predictions": [_prediction(each, session) for each in view.predictions if everything],
        "frames": view.frames,
        "rate": view.frame_rate,
        "poke": view.poke and {"panel": view.poke.figure, "hint": view.poke.hint},
        "points": len(settings["points"]) if view.poke else 0,
        "pinned": session.pin
        and [f"{p.label} {p.describe(was)} → {p.describe(now)}" for p, was, now in pinned],
    }


def of_frame(session: Session) -> Scene:
    picture = session.picture()
    return {
        "frame": session.frame,
        "moment": picture.moment,
        "sentenceHtml": with_terms(picture.sentence),
        "notice": picture.notice,
        "scores": [
            {"labelHtml": with_terms(score.label), "text": score.text, "was": score.pinned}
            for score in picture.scores
        ],
        "panels": {name: pack(panel) for name, panel in picture.panels.items()},
        "files": list(picture.files),
    }


def _challenge(challenge: Challenge, run: Any) -> dict[str, Any]:
    goals = [{"text": goal.text, "met": bool(goal.met)} for goal in challenge.judge(run)]
    return {"html": with_terms(challenge.text), "text": challenge.text, "goals": goals}


def _prediction(prediction: Prediction, session: Session) -> dict[str, Any]:
    """The verdict is given only after a guess, and only while its run is on the page."""
    guess = session.guesses.get(prediction.question)
    on_page = guess is not None and session.settings == session.from_defaults(prediction.settings)
    right, why = prediction.verdict(session.run) if on_page else (None, "")
    return {
        "questionHtml": with_terms(prediction.question),
        "answers": [list(answer) for answer in prediction.answers.items()],
        "guess": guess,
        "right": right,
        "whyHtml": with_terms(why),
    }


def pack(panel: Figure | Table | Custom) -> dict[str, Any]:
    """A panel as JSON data. Its `kind` names the script that draws it."""
    match panel:
        case Figure():
            kind, content = "plot", {"spec": panel.spec(), "pick": panel.pick is not None}
        case Table():
            kind, content = "table", asdict(panel)
        case Custom():
            kind, content = panel.kind, panel.content
    title = {"title": panel.title, "titleHtml": with_terms(panel.title)}
    return {**_plain(content), **title, "kind": kind}


def _plain(value: Any) -> Any:
    """JSON has no NaN, and writes numbers slowly, so arrays go as their bytes."""
    match value:
        case str() | None:
            return value
        case float():
            return float(value) if math.isfinite(value) else None
        case Mapping():
            return {key: _plain(each) for key, each in value.items()}
        case list() | tuple():
            return [_plain(each) for each in value]
        case np.ndarray() if value.ndim and value.dtype.kind in "fiu":
            text = base64.b64encode(value.astype("<f8").tobytes()).decode()
            return {"dtype": "f8", "bdata": text, "shape": list(value.shape)}
        case np.ndarray() | np.generic():
            return _plain(value.tolist())
    return value
