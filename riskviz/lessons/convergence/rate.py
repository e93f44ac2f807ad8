"""The optimality gap, the threshold, and test losses beside plain SGD's."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from riskviz.learn.cvar_sgd import ridge_losses
from riskviz.learn.risk import cvar
from riskviz.lessons import kit
from riskviz.lessons.convergence import problem
from riskviz.lessons.convergence.descent import Race, run
from riskviz.lessons.convergence.problem import CHECKPOINTS, RUNS, STEP_AXIS, STEPS
from riskviz.lessons.convergence.theorem import rate_term
from riskviz.lessons.kit import Condition, Figure, Goal, Picture, Score, marks
from riskviz.lessons.kit.picture import Trace
from riskviz.lessons.kit.words import number, verb

EDGES = np.linspace(0, 3, 91)
GAP_AXIS = marks.axis("gap G − G*", 1e-4, 1e3, log=True)
LOSS_AXIS = marks.axis("loss ℓ", 0, EDGES[-1])
SHARE_AXIS = marks.axis("share", 2e-4, 40, log=True, tickvals=[0.001, 0.1], tickformat=".1~%")


class Tested(NamedTuple):
    shares: NDArray  # of the test losses, between `EDGES`
    mean: float
    cvar: float


def on_test_rows(race: Race, theta: NDArray) -> Tested:
    settings = race.gaps.settings
    if np.isnan(theta).any():
        return Tested(np.nan * EDGES[1:], np.nan, np.nan)
    losses = ridge_losses(*race.test, theta, settings["ridge"])
    shares = np.histogram(losses, len(EDGES) - 1, (0, EDGES[-1]))[0] / len(losses)
    return Tested(shares, float(losses.mean()), cvar(losses, settings["tail_fraction"]))


def draw(race: Race, frame: int) -> Picture:
    gaps, descent, shown = race.gaps, race.descent, slice(frame + 1)
    theta = gaps.path.theta[frame] * (np.nan if np.isnan(gaps.mean[frame]) else 1)
    ours, plain = on_test_rows(race, theta), on_test_rows(race, race.plain.theta[frame])
    thresholds = [
        marks.line(CHECKPOINTS[shown], gaps.path.threshold[shown], "t", marks.BLUE, ghost=True),
        marks.line([0, STEPS], [gaps.best.threshold] * 2, "t*, the best t", dash="dash", width=1.5),
    ]
    losses = [
        *_loss_marks(plain, "plain SGD", marks.RISK_NEUTRAL, "dot", 2.5),
        *_loss_marks(ours, "CV@R-SGD", marks.RISK_AWARE, "solid", 12),
    ]
    return Picture(
        {
            "gap": _gap_figure(race, frame),
            "threshold": Figure("Threshold", thresholds, STEP_AXIS, marks.axis("t", 0, 2.5)),
            "losses": Figure("Test losses: ● mean, ◆ CV@R", losses, LOSS_AXIS, SHARE_AXIS),
        },
        "" if gaps.notice else _sentence(race, ours, plain),
        [
            Score("gap's fall in a step", descent.rate, ".2%"),
            Score("noise floor", descent.floor, ".2g"),
            Score("test CV@R, CV@R-SGD", ours.cvar),
            Score("test CV@R, plain SGD", plain.cvar),
        ],
        notice=gaps.notice,
        moment=problem.moment(frame),
    )


def _sentence(race: Race, ours: Tested, plain: Tested) -> str:
    descent, settings = race.descent, race.gaps.settings
    gap = "The gap G − G* is how far the objective G lies above its least value."
    if np.isnan(descent.rate):
        return f"{gap} It does not shrink steadily at these settings."
    ending = f"and has not levelled off by step {STEPS:,}"
    if descent.floor > 0:
        ending = f"then levels off near {number(descent.floor, '.2g')}"
    gap += f" It falls by {number(descent.rate, '.2%')} a step, {ending}."
    if settings["points"]:
        return (
            f"{gap} That is on clean streams. A label that is off by {problem.LABEL_ERROR:g} lands "
            "in the tail, where its step is multiplied by 1/α."
        )
    return (
        f"{gap} Against plain SGD at its own best step, the test CV@R is "
        f"{verb(plain.cvar, ours.cvar, 'higher', 'lower', 'level')} and the mean loss is "
        f"{verb(plain.mean, ours.mean, 'higher', 'lower', 'level')}."
    )


def _gap_figure(race: Race, frame: int) -> Figure:
    gaps, descent = race.gaps, race.descent
    shown = np.flatnonzero(~np.isnan(gaps.mean[: frame + 1]))
    steps, each, fitted = CHECKPOINTS[shown], gaps.each[:, shown], shown[descent.stretch]
    promised = rate_term(gaps.settings, gaps.mean[0])
    root = gaps.mean[0] / np.sqrt(np.maximum(CHECKPOINTS, 1))
    poked = np.clip([step for step, _, _ in gaps.settings["points"]], 0, STEPS)
    traces = [
        marks.band(steps, each.min(axis=0), each.max(axis=0), series="range of the runs"),
        marks.line(steps, gaps.mean[shown], "mean", marks.BLUE, ghost=True),
        marks.line(CHECKPOINTS[fitted], descent.line[fitted], "linear fit", width=1.5),
        marks.line([0, STEPS], [descent.floor] * 2, "floor", dash="dot", width=1.5),
        marks.line(CHECKPOINTS, promised, "Theorem 1's rate", marks.PURPLE, dash="dash", width=2),
        marks.line(CHECKPOINTS, root, "usual rate, 1/√n", marks.GREEN, dash="dashdot", width=2),
        marks.dots(poked, [200] * len(poked), "", marks.VERMILION, symbol="triangle-down", size=11),
        marks.no_result(CHECKPOINTS[len(shown) : frame + 1][:1], GAP_AXIS),
    ]
    return Figure(f"Gap to the optimum, over {RUNS} runs", traces, STEP_AXIS, GAP_AXIS)


def _loss_marks(losses: Tested, name: str, colour: str, dash: str, height: float) -> list[Trace]:
    """The histogram's outline, and above it a bar from the mean to the CV@R."""
    style: dict[str, Any] = {"colour": colour, "dash": dash, "width": 1.5}
    outline = marks.line(
        np.r_[0, EDGES], np.maximum(np.r_[0, losses.shares, 0], 1e-5), name, shape="hv", **style
    )
    outline |= {"fill": "tozeroy", "fillcolor": marks.faded(colour, 0.2)}
    outline["real"] = {"x": (EDGES[:-1] + EDGES[1:]) / 2, "y": losses.shares}
    bar = marks.line([losses.mean, losses.cvar], [height] * 2, series=name, **style)
    bar |= {"mode": "lines+markers", "marker": {"symbol": ["circle", "diamond"], "size": 8}}
    bar["real"] = {"y": ["mean", "CV@R"]}
    return [outline, marks.within(bar, x=LOSS_AXIS)]


def _quick_and_calm(race: Race) -> list[Goal | Condition]:
    early = race.gaps.mean[np.abs(CHECKPOINTS - 600) <= 200].mean()
    return [
        Goal(Score("mean gap from step 400 to 800", early, ".2g"), at_most=0.03),
        Goal(Score("noise floor", race.descent.floor, ".2g"), at_most=0.012),
        problem.same_problem(race.gaps.settings),
    ]


def _larger_steps(race: Race) -> tuple[str, str]:
    settings = race.gaps.settings
    before, after = run(settings | {"step_size": 0.0015}).descent, race.descent
    return verb(before.floor, after.floor, "higher", "lower", "same"), (
        f"The fall goes from {before.rate:.2%} a step to {after.rate:.2%}, and the floor from "
        f"{number(before.floor, '.2g')} to {number(after.floor, '.2g')}. Each step follows one "
        "random sample, so larger steps jitter further round the optimum."
    )


VIEW = kit.View(
    name="rate",
    label="Rate",
    question="How fast can gradient descent minimise the worst losses?",
    controls=problem.CONTROLS,
    grid=("gap threshold", "gap losses"),
    run=run,
    draw=draw,
    equations=problem.EQUATIONS,
    slider=("step_size", ()),
    frames=len(CHECKPOINTS),
    poke=kit.Poke("gap", "Click the gap plot to corrupt the label at that step."),
    tries=(
        "Raise β and watch the slope and the floor. Keep going until it diverges.",
        "Lower γ until the threshold t is too slow to reach t*.",
        "Move α to 1: every sample is in the tail, and CV@R-SGD becomes plain SGD.",
    ),
    presets={
        "Fast and noisy": {"step_size": 0.004, "threshold_step": 0.004},
        "Slow and precise": {"step_size": 0.001},
        "Far tail": {"tail_fraction": 0.05, "threshold_step": 0.0001},
        "Too large a step": {"step_size": 0.04},
    },
    challenges=(
        kit.Challenge(
            "Choose β and γ so that the gap is small early, and its floor is still low.",
            _quick_and_calm,
            {"step_size": 0.003, "threshold_step": 0.001},
        ),
    ),
    predictions=(
        kit.Prediction(
            "The step size β goes from 0.0015 to 0.004. Where does the gap level off now?",
            {"lower": "Lower", "same": "At the same level", "higher": "Higher"},
            {"step_size": 0.004},
            _larger_steps,
        ),
    ),
)
