"""CV@R-SGD one sample at a time."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskviz.learn.cvar_sgd import Trajectory
from riskviz.lessons.convergence import problem
from riskviz.lessons.convergence.problem import STEPS
from riskviz.lessons.kit import Figure, Picture, Score, Settings, Table, View, marks
from riskviz.lessons.kit.words import moment, number, percent

FRAMES, RECENT = 100, 60
X_AXIS = marks.axis("steps from this one", -RECENT, 2)
Y_AXIS = marks.axis("height above the current t", -0.12, 0.12)


class Trail(NamedTuple):
    settings: Settings
    path: Trajectory  # after 0, 1, 2, … steps
    losses: NDArray  # of samples 1, 2, …


def run(settings: Settings) -> Trail:
    X, y = problem.stream(STEPS, (settings["seed"], 0))
    path = problem.train(settings, X, y, np.arange(STEPS + 1))
    return Trail(settings, path, np.diff(path.total_loss))


def draw(trail: Trail, frame: int) -> Picture:
    settings, path, losses = trail
    # A run that diverged stays at its last step, where the growing losses show.
    n = min(settings["first_step"] + frame, int(np.isfinite(losses).sum()))
    recent, t = np.arange(max(n - RECENT, 0), n), path.threshold[n - 1]
    ago, heights = recent + 1 - n, losses[recent] - t
    in_tail = losses[recent] > path.threshold[recent]
    traces = [
        marks.line(ago, path.threshold[recent] - t, "threshold t", width=2, shape="hvh"),
        marks.dots(ago[~in_tail], heights[~in_tail], "ignored", symbol="circle-open", size=7),
        marks.dots(ago[in_tail], heights[in_tail], "moves θ", marks.BLUE, size=9),
        marks.dots([0], heights[-1:], "now", marks.VERMILION, symbol="square-open", size=18),
    ]
    traces = [marks.within(each, y=Y_AXIS) for each in traces]
    outcome = "above t, so θ moves" if in_tail[-1] else "not above t, so θ stays and t falls"
    return Picture(
        {
            "samples": Figure("Recent losses; far ones sit at the edge", traces, X_AXIS, Y_AXIS),
            "update": Table("This step", _sums(trail, n)),
        },
        f"Sample {n:,}'s loss is {outcome}. Rises and falls of t cancel when the share of losses "
        f"above it is α, here {percent(settings['tail_fraction'])}.",
        [Score(f"above t, of the last {len(recent)}", in_tail.mean(), ".0%")],
        notice=problem.divergence_notice(path),
        moment=moment(n, STEPS),
    )


def _sums(trail: Trail, n: int) -> list[tuple[str, str]]:
    """The two updates with step n's numbers in them."""
    alpha, beta, gamma = (number(trail.settings[name]) for name in problem.CONTROLS[:3])
    loss, thresholds = trail.losses[n - 1], trail.path.threshold[n - 1 : n + 1]
    a, (t, new_t) = int(loss > thresholds[0]), (number(each, ".4f") for each in thresholds)
    moved = float(np.linalg.norm(trail.path.theta[n] - trail.path.theta[n - 1]))
    return [
        ("in the tail?", f"ℓ = {number(loss, '.4f')} {'>' if a else '≤'} t = {t}, so A = {a}"),
        ("new t", f"{t} − {gamma} × (1 − {a}/{alpha}) = {new_t}"),
        ("new θ", f"θ − ({beta}/{alpha}) × {a} × ∇ℓ, a move of {number(moved, '.2g')}"),
    ]


VIEW = View(
    name="step",
    label="One step",
    question="What does one sample do?",
    controls=(*problem.CONTROLS, "first_step"),
    grid=("samples update",),
    run=run,
    draw=draw,
    equations=problem.EQUATIONS,
    frames=FRAMES,
    opens_at_start=True,
    frame_rate=2,
    tries=(
        "Step forward until a sample lands above t, and watch both updates.",
        "Raise γ: t becomes a sawtooth of large rises and small falls.",
        "Lower α: fewer samples update θ, and each moves it further.",
    ),
    presets={
        "From the start": {"first_step": 1},
        "Sawtooth": {"threshold_step": 0.02},
        "Far tail": {"tail_fraction": 0.05, "step_size": 0.0006, "first_step": 3901},
    },
)
