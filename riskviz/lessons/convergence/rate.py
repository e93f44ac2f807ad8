"""The gap's straight fall and its floor, and the threshold's climb."""

from typing import NamedTuple

import numpy as np

from riskviz.lessons import kit
from riskviz.lessons.convergence import problem, rival
from riskviz.lessons.convergence.problem import CHECKPOINTS, RUNS, STEP_AXIS, STEPS, Gaps
from riskviz.lessons.kit import Condition, Figure, Goal, Picture, Score, Settings, marks
from riskviz.lessons.kit.words import moment, number, verb

GAP_AXIS = marks.axis("gap G − G*", 1e-4, 1e3, log=True)


class Descent(NamedTuple):
    """From a straight line through the log of the gap, up to where it meets the floor."""

    rate: float = np.nan  # the share of the gap lost in a step
    floor: float = np.nan  # none while the gap is still falling


def run(settings: Settings) -> Gaps:
    corrupt = [int(np.clip(step, 0, STEPS - 1)) for step, _, _ in settings["points"]]
    gaps = problem.gaps(settings, corrupt)
    return gaps._replace(plain=rival.plain_sgd(settings, *gaps.first))


def descent(gaps: Gaps) -> Descent:
    gap, floor = gaps.mean, gaps.final
    if gaps.settings["points"] or not floor < 0.9 * gap[0]:
        return Descent()
    end = int(np.argmax(gap <= 3 * floor))
    # A slow, steady fall is no floor, and nor is a wait for t to climb to the VaR.
    gap_rises, t_rises = np.diff([gap, gaps.path.threshold])[:, len(gap) // 2 :] > 0
    jitters = gap_rises.mean() > 0.3 and not t_rises.all()
    settled = jitters and gap[-40:-20].mean() < 1.5 * floor and end < 0.7 * len(gap)
    end = max(end, 2) if settled else len(gap) - 1
    # The first steps remove the error along x's mean, at a rate of their own.
    stretch = slice(end // 10, end + 1)
    rate = -np.expm1(np.polyfit(CHECKPOINTS[stretch], np.log(gap[stretch]), 1)[0])
    return Descent(rate, floor if settled else np.nan) if rate > 0 else Descent()


def draw(gaps: Gaps, frame: int) -> Picture:
    fall, shown, steps = descent(gaps), slice(frame + 1), CHECKPOINTS[: frame + 1]
    poked = [(np.clip(step, 0, STEPS), 200, 0) for step, _, _ in gaps.settings["points"]]
    root = gaps.mean[0] / np.sqrt(np.maximum(CHECKPOINTS, 1))
    curves = [
        marks.line(steps, gaps.mean[shown], "CV@R-SGD", marks.BLUE, ghost=True),
        marks.line([0, STEPS], [fall.floor] * 2, "floor", dash="dot", width=1.5),
        marks.line(CHECKPOINTS, root, "the usual promise, 1/√n", marks.GREEN, dash="dash"),
        marks.no_result(steps[np.isnan(gaps.mean[shown])][:1], GAP_AXIS),
        marks.added_points(poked),
    ]
    thresholds = [
        marks.line(steps, gaps.path.threshold[shown], "t", marks.BLUE, ghost=True),
        marks.line([0, STEPS], [gaps.best.threshold] * 2, "t*, the best t", dash="dash", width=1.5),
    ]
    assert gaps.plain
    tested, risks = rival.compare(gaps.settings, gaps.path.theta[frame], gaps.plain.theta[frame])
    course = "It does not shrink steadily here."
    if gaps.settings["points"]:
        course = "A corrupt label lands in the tail, where its step is multiplied by 1/α."
    elif fall.rate > 0:
        ending = "and then levels off" if fall.floor > 0 else "and has not levelled off by the end"
        course = f"It falls by {number(fall.rate, '.2%')} a step, {ending}."
    return Picture(
        {
            "gap": Figure(f"The gap, averaged over {RUNS} runs", curves, STEP_AXIS, GAP_AXIS),
            "threshold": Figure("Threshold", thresholds, STEP_AXIS, marks.axis("t", 0, 2.5)),
            "losses": tested,
        },
        f"The gap G − G* is how far the objective G lies above its least value. {course}",
        [
            Score("fall in a step", fall.rate, ".2%"),
            Score("noise floor", fall.floor, ".2g"),
            *risks,
        ],
        notice=gaps.notice,
        moment=moment(steps[-1], STEPS),
    )


def _quick_and_calm(gaps: Gaps) -> list[Goal | Condition]:
    early = gaps.mean[np.abs(CHECKPOINTS - 600) <= 200].mean()
    posed = gaps.settings["tail_fraction"], gaps.settings["ridge"]
    return [
        Goal(Score("mean gap from step 400 to 800", early, ".2g"), at_most=0.03),
        Goal(Score("noise floor", descent(gaps).floor, ".2g"), at_most=0.012),
        Condition("α = 0.2 and λ = 0.1", posed == (0.2, 0.1)),
    ]


def _larger_steps(gaps: Gaps) -> tuple[str, str]:
    before, after = descent(run(gaps.settings | {"step_size": 0.0015})), descent(gaps)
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
    grid=("gap gap gap threshold threshold", "gap gap gap losses losses"),
    run=run,
    draw=draw,
    equations=problem.EQUATIONS,
    slider=("step_size", ()),
    frames=len(CHECKPOINTS),
    poke=kit.Poke("gap", "Click the gap plot to make that step's label y far too large."),
    tries=(
        "Raise β and watch the slope and the floor. Keep going until it diverges.",
        "Lower γ until the threshold t is too slow to reach t*.",
        "Move α to 1: every sample is in the tail, and CV@R-SGD becomes plain SGD.",
    ),
    presets={
        "Fast and noisy": {"step_size": 0.004, "threshold_step": 0.004},
        "Slow and precise": {"step_size": 0.001},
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
