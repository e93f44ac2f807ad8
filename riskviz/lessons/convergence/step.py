"""CV@R-SGD one sample at a time."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskviz.learn.cvar_sgd import Path
from riskviz.lessons.convergence import problem
from riskviz.lessons.convergence.problem import STEPS
from riskviz.lessons.kit import Figure, Number, Picture, Score, Settings, Table, View, marks
from riskviz.lessons.kit.words import moment, number, percent

FRAMES, RECENT, WINDOW = 100, 60, 500
TICKS = np.array([-1, -0.1, -0.01, 0, 0.01, 0.1, 1, 10, 100])
FIRST_STEP = Number(
    "first_step",
    "first step",
    2001,
    "Where in the run to start watching. Early on, nearly every sample is in the tail.",
    1,
    STEPS - FRAMES + 1,
    step=100,
    whole=True,
)


class Trail(NamedTuple):
    settings: Settings
    X: NDArray
    y: NDArray
    path: Path  # after 0, 1, 2, … steps
    losses: NDArray  # of samples 1, 2, …
    notice: str


def run(settings: Settings) -> Trail:
    X, y = problem.stream(settings["seed"], 0)
    path = problem.train(settings, (X, y), np.arange(STEPS + 1))
    notice = problem.divergence_notice(settings, path)
    return Trail(settings, X, y, path, np.diff(path.total_loss), notice)


def draw(trail: Trail, frame: int) -> Picture:
    path = trail.path
    # A run that diverged stays at its last step, where the growing losses show.
    n = min(trail.settings["first_step"] + frame, int(np.isfinite(trail.losses).sum()))
    alpha, before = trail.settings["tail_fraction"], max(n - WINDOW, 0)
    share = (path.updates[n] - path.updates[before]) / (n - before)
    loss, t = trail.losses[n - 1], path.threshold[n - 1]
    outcome = "not above the threshold, so θ stays and t falls"
    if loss > t:
        outcome = f"above the threshold, so θ moves and t {'rises' if alpha < 1 else 'stays'}"
    sentence = (
        f"Sample {n:,}'s loss is {outcome}. Rises and falls of t cancel when {percent(alpha)} of "
        f"samples, the share α, are above it. Of the last {n - before}, {share:.1%} were."
    )
    return Picture(
        {"samples": _recent_losses(trail, n), "update": Table("This step", _sums(trail, n))},
        "" if trail.notice else sentence,
        [
            Score("loss ℓ", loss, ".4g"),
            Score("threshold t", t, ".4g"),
            Score("share that updates θ", share, ".1%"),
        ],
        notice=trail.notice,
        moment=moment(n, STEPS),
    )


def _recent_losses(trail: Trail, n: int) -> Figure:
    recent, now = np.arange(max(n - RECENT, 0), n), trail.path.threshold[n - 1]
    ago = recent + 1 - n
    losses, thresholds = trail.losses[recent] - now, trail.path.threshold[recent] - now
    in_tail, ignored = losses > thresholds, losses <= thresholds
    traces = [
        marks.line(ago, thresholds, "threshold t", width=2, shape="hvh"),
        marks.dots(ago[ignored], losses[ignored], "ignored", symbol="circle-open", size=7),
        marks.dots(ago[in_tail], losses[in_tail], "updates θ", marks.BLUE, size=9),
        marks.dots([0], losses[-1:], "now", marks.VERMILION, symbol="square-open", size=18),
    ]
    ticks = {"tickvals": _stretched(TICKS).tolist(), "ticktext": list(map(number, TICKS))}
    y_axis = marks.axis("ℓ − t, stretched near 0", *_stretched(np.array([-4, 200])), **ticks)
    stretched = (each | {"y": _stretched(each["y"]), "real": {"y": each["y"]}} for each in traces)
    return Figure(
        f"The last {RECENT} losses, measured from the current t",
        [marks.within(each, y=y_axis) for each in stretched],
        marks.axis("steps from this one", -RECENT, 2),
        y_axis,
        columns=("steps from this one", "ℓ − t"),
    )


def _sums(trail: Trail, n: int) -> list[tuple[str, str]]:
    """The two updates with step n's numbers in them."""
    alpha, beta, gamma, ridge = (trail.settings[name] for name in problem.CONTROLS)
    x, y, loss = trail.X[n - 1], trail.y[n - 1], trail.losses[n - 1]
    theta, new_theta = trail.path.theta[n - 1 : n + 1]
    t, new_t = trail.path.threshold[n - 1 : n + 1]
    a, penalty = int(loss > t), ridge * theta @ theta
    moved = number(math.dist(new_theta, theta), ".2g")
    error, before, after = number(y - theta @ x, ".3f"), number(t, ".4f"), number(new_t, ".4f")
    return [
        ("sample", f"x = {_vector(x, '.1f')}, y = {number(y, '.2f')}"),
        ("loss", f"ℓ = (y − θᵀx)² + λ‖θ‖² = ({error})² + {penalty:.3f} = {loss:.4f}"),
        ("in the tail?", f"ℓ = {loss:.4f} {'>' if a else '≤'} t = {before}, so A = {a}"),
        ("new t", f"t − γ(1 − A/α) = {before} − {number(gamma)}(1 − {a}/{alpha:g}) = {after}"),
        ("new θ", f"θ − (β/α) A ∇ℓ = θ − {number(beta / alpha)} × {a} × ∇ℓ"),
        ("θ moves", f"by {moved}, to {_vector(new_theta, '.2f')}"),
    ]


def _stretched(differences: NDArray) -> NDArray:
    """Linear near 0 and logarithmic beyond, so that early and late steps share one axis."""
    return np.arcsinh(differences / 0.005)


def _vector(values: NDArray, style: str) -> str:
    return f"({', '.join(number(value, style) for value in values)})"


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
