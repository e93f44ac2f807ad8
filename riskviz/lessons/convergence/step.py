"""CV@R-SGD one sample at a time."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from riskviz.learn.cvar_sgd import Path
from riskviz.lessons.convergence import problem
from riskviz.lessons.convergence.problem import STEP_AXIS, STEPS
from riskviz.lessons.kit import Figure, Number, Picture, Score, Settings, Table, View, marks

FRAMES, RECENT, WINDOW = 100, 60, 500
TICKS = np.array([-1, -0.1, -0.01, 0, 0.01, 0.1, 1, 10, 100])
FIRST_STEP = Number(
    "first_step",
    "n first step",
    2001,
    "Where in the run to start watching. Early on, nearly every sample is in the tail.",
    1,
    STEPS - FRAMES + 1,
    step=100,
    whole=True,
)


@dataclass(frozen=True)
class Run:
    settings: Settings
    X: NDArray
    y: NDArray
    path: Path  # after 0, 1, 2, … steps
    losses: NDArray  # of samples 1, 2, …
    notice: str


def run(settings: Settings) -> Run:
    X, y = problem.stream(settings["seed"], 0)
    path = problem.train(settings, (X, y), np.arange(STEPS + 1))
    losses = np.diff(np.where(np.isnan(path.threshold), np.nan, path.total_loss))
    return Run(settings, X, y, path, losses, problem.divergence_notice(settings, path))


def draw(run: Run, frame: int) -> Picture:
    n, path, alpha = run.settings["first_step"] + frame, run.path, run.settings["tail_fraction"]
    recent = np.arange(max(n - RECENT, 0), n)
    ago, in_tail = recent + 1 - n, path.updates[recent + 1] > path.updates[recent]
    losses, thresholds = (
        _stretched(values[recent] - path.threshold[n - 1])
        for values in (run.losses, path.threshold)
    )
    ticks = {
        "tickvals": _stretched(TICKS).tolist(),
        "ticktext": [_minus(f"{tick:g}") for tick in TICKS],
    }
    samples = Figure(
        f"The last {RECENT} losses, measured from the current t",
        [
            marks.line(ago, thresholds, "threshold t", width=2, shape="hvh"),
            marks.dots(ago[~in_tail], losses[~in_tail], "ignored", symbol="circle-open", size=7),
            marks.dots(ago[in_tail], losses[in_tail], "updates θ", marks.BLUE, size=9),
            marks.dots([0], losses[-1:], "now", marks.VERMILION, symbol="square-open", size=18),
        ],
        marks.axis("steps before this one", -RECENT, 2),
        marks.axis("ℓ − t, stretched near 0", *_stretched(np.array([-2, 200])), **ticks),
    )
    steps = np.unique(np.linspace(1, n, 200).astype(int))
    updates = np.where(np.isnan(path.threshold), np.nan, path.updates)
    before = np.maximum(steps - WINDOW, 0)
    shares = (updates[steps] - updates[before]) / (steps - before)
    share = Figure(
        "Share of samples that update θ",
        [
            marks.line(steps, shares, f"last {WINDOW}", marks.BLUE, ghost=True),
            marks.line(steps, updates[steps] / steps, "all so far", marks.GREY, dash="dot"),
            marks.line([0, STEPS], [alpha] * 2, "α", dash="dash", width=1.5),
        ],
        STEP_AXIS,
        marks.axis("", 0, 1.05, tickformat=".0%"),
    )
    panels = {"samples": samples, "share": share}
    moment = f"step {n:,} of {STEPS:,}"
    if np.isnan(path.threshold[n]):
        table = Table("This step", [("the run", "diverged before this step")])
        return Picture({**panels, "update": table}, "", notice=run.notice, moment=moment)
    outcome = (
        f"above the threshold, so θ moves and t {'rises' if alpha < 1 else 'stays'}"
        if in_tail[-1]
        else "not above the threshold, so θ stays and t falls"
    )
    return Picture(
        {**panels, "update": _update(run, n, bool(in_tail[-1]))},
        f"Sample {n:,} is {outcome}. Rises and falls of t cancel when {alpha * 100:.3g}% of "
        f"samples, the share α, are above it. Lately {shares[-1]:.1%} have been.",
        [
            Score("loss ℓ", run.losses[n - 1], ".4f"),
            Score("threshold t", path.threshold[n - 1], ".4f"),
            Score("share that updates θ", shares[-1], ".1%"),
        ],
        notice=run.notice,
        moment=moment,
    )


def _update(run: Run, n: int, in_tail: bool) -> Table:
    """The two updates with step n's numbers in them."""
    alpha, beta, gamma, ridge = (run.settings[name] for name in problem.CONTROLS)
    x, y, loss = run.X[n - 1], run.y[n - 1], run.losses[n - 1]
    (theta, new_theta), (t, new_t) = (
        run.path.theta[n - 1 : n + 1],
        run.path.threshold[n - 1 : n + 1],
    )
    a, penalty = int(in_tail), ridge * theta @ theta
    rows = [
        ("sample", f"x = {_vector(x, '.1f')}, y = {y:.2f}"),
        ("loss", f"ℓ = (y − θᵀx)² + λ‖θ‖² = ({y - theta @ x:.3f})² + {penalty:.3f} = {loss:.4f}"),
        ("test", f"ℓ = {loss:.4f} {'>' if in_tail else '≤'} t = {t:.4f}, so A = {a}"),
        ("t", f"t − γ(1 − A/α) = {t:.4f} − {gamma:g}(1 − {a}/{alpha:g}) = {new_t:.4f}"),
        ("θ", f"θ − (β/α) A ∇ℓ = θ − {beta / alpha:.3g} × {a} × ∇ℓ"),
        ("θ moves", f"by {np.linalg.norm(new_theta - theta):.2g}, to {_vector(new_theta, '.2f')}"),
    ]
    return Table("This step", [(name, _minus(text)) for name, text in rows])


def _stretched(differences: NDArray) -> NDArray:
    """Linear near 0 and logarithmic beyond, so that early and late steps share one axis."""
    return np.arcsinh(differences / 0.005)


def _minus(text: str) -> str:
    return text.replace("-", "−")


def _vector(values: NDArray, style: str) -> str:
    return f"({', '.join(format(value, style) for value in values)})"


VIEW = View(
    name="step",
    label="One step",
    question="What does one sample do?",
    controls=(*problem.CONTROLS, "first_step"),
    grid=("samples update", "samples share"),
    run=run,
    draw=draw,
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
