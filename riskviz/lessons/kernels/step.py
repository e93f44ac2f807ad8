"""One step of COLK a frame, with its numbers filled into the equations."""

from dataclasses import dataclass, replace

import numpy as np

from riskviz.data.curves import Samples
from riskviz.learn import colk
from riskviz.lessons.kernels import task
from riskviz.lessons.kernels.task import TRUTH
from riskviz.lessons.kit import Figure, Picture, Score, Settings, Table, View, fits, marks
from riskviz.lessons.kit.colk import stop_notice
from riskviz.lessons.kit.words import moment, number, percent

STEPS = 26
LOSS_AXIS = marks.axis("loss", 1e-3, 10, log=True)


@dataclass(frozen=True)
class Walk:
    stream: Samples
    steps: list[colk.Step]  # fewer than the stream's rows if the run stopped, but never none
    run: colk.Run


def run(settings: Settings) -> Walk:
    stream, chosen = task.ripple_stream(settings)[:STEPS], task.learner(settings)
    steps = filter(None, map(colk.Learner(chosen, n_features=1).step, stream.x, stream.y))
    return Walk(stream, list(steps), colk.train(chosen, stream.X, stream.y))


def traffic(step: colk.Step) -> tuple[list[int], list[int]]:
    """The stream rows that join the dictionary in this step, and those that compression drops."""
    row, held = step.before.steps, set(step.before.rows)
    bumped = {at for at, bump in ((row - 1, step.previous_bump), (row, step.bump)) if bump.any()}
    return sorted(bumped - held), sorted((held | bumped) - set(step.after.rows))


def draw(walk: Walk, frame: int) -> Picture:
    row = min(frame, len(walk.steps) - 1)
    step = walk.steps[row]
    panels: dict[str, Figure | Table] = {
        "fit": _fit_figure(walk.stream, step, row),
        "equations": _workings(walk, step, row),
        "track": _track_figure(walk.run.history[: row + 1]),
    }
    scores = [
        Score("ℓ loss", step.loss),
        Score("g mean loss", step.after.mean_loss),
        Score("u extra weight", step.boost),
        Score("dictionary points", len(step.after.rows), "d"),
    ]
    notice, now = stop_notice(walk.run), moment(row + 1, STEPS)
    return Picture(panels, _sentence(step, row), scores, notice=notice, moment=now)


def _fit_figure(stream: Samples, step: colk.Step, row: int) -> Figure:
    past, new, dropped = stream[:row], stream[row : row + 1], stream.X[traffic(step)[1]]
    centres = stream.X[[row, max(row - 1, 0)]]
    bumps = replace(step.after, dictionary=centres, weights=np.c_[[step.bump, step.previous_bump]])
    area = {"fill": "tozeroy", "fillcolor": marks.faded(marks.GREEN, 0.2)}
    ring: dict = {"symbol": "circle-x-open", "size": 15}
    traces = [
        marks.dots(past.x, past.y, size=5, opacity=0.6, series="earlier samples"),
        task.TRUE_CURVE,
        fits.curve(bumps, TRUTH.x, "bump", marks.GREEN, width=1.5, **area),
        fits.curve(step.before, TRUTH.x, "old f", marks.GREY, dash="dash"),
        fits.curve(step.after, TRUTH.x, "new f", marks.RISK_AWARE, ghost=True),
        fits.dictionary(step.after),
        marks.dots(dropped[:, 0], step.after.predict(dropped), "dropped", marks.VERMILION, **ring),
        marks.dots(new.x, new.y, "", marks.ORANGE, symbol="star", size=16, series="new sample"),
    ]
    return Figure("A sample ★ arrives, and f moves towards it", traces, task.X_AXIS, task.Y_AXIS)


def _workings(walk: Walk, step: colk.Step, row: int) -> Table:
    def fill(template: str, *values: float) -> str:
        *terms, result = map(number, values)
        factors = (f"({term})" if term.startswith("−") else term for term in terms)
        return f"{template.format(*factors)} = {result}"

    def slope(at: int) -> float:
        return 2 * (walk.steps[at].before.predict(walk.stream.X[[at]])[0] - walk.stream.y[at])

    s, y, g, u = step.after.settings, walk.stream.y[row], step.after.mean_loss, step.boost
    alpha, beta, (joined, dropped) = s.step_size, s.tracking_rate, map(len, traffic(step))
    tracked = 1 - beta, step.before.mean_loss, beta, step.previous_loss, g
    rows = {
        "ℓ = (f(x) − y)²": fill("({} − {})²", y + slope(row) / 2, y, step.loss),
        "g ← (1 − β) g + β ℓ(z′)": fill("{} × {} + {} × {}", *tracked),
        "u = 2η (ℓ − g)₊": fill("2 × {} × ({} − {})₊", s.risk_weight, step.loss, g, u),
        "shrink f by λα": fill("{} × {}", s.ridge, alpha, s.ridge * alpha),
        "at x, add −α (1 + u) ℓ′": fill("−{} × {} × {}", alpha, 1 + u, slope(row), step.bump[0]),
        "at x′, add α u ℓ′(z′)": fill("{} × {} × {}", alpha, u, slope(row - 1), *step.previous_bump)
        if row
        else "",
        "points + added − dropped": fill(
            "{} + {} − {}", len(step.before.rows), joined, dropped, len(step.after.rows)
        ),
    }
    waiting = [name for name in rows if not row and ("z′" in name or name.startswith("u"))]
    rows |= dict.fromkeys(waiting, "0, as there is no z′ yet")
    return Table("This step (ℓ′ is the loss's slope; z′ is the sample before)", [*rows.items()])


def _track_figure(history: np.ndarray) -> Figure:
    at, losses, boosted = np.arange(1, len(history) + 1), history["loss"], history["boost"] > 0
    peak: dict = {"symbol": "triangle-up", "size": 9}
    traces = [
        marks.dots(at[~boosted], losses[~boosted], "loss ℓ"),
        marks.dots(at[boosted], losses[boosted], "with u > 0", marks.VERMILION, **peak),
        marks.line(at, history["mean_loss"], "g", marks.RISK_AWARE, ghost=True),
    ]
    shown = [marks.within(trace, y=LOSS_AXIS) for trace in traces]
    return Figure("g tracks the mean loss", shown, marks.axis("step", 0, STEPS + 1), LOSS_AXIS)


def _sentence(step: colk.Step, row: int) -> str:
    joined, dropped = traffic(step)
    told = "The sample joins the dictionary, with a bump of the plain size."
    if step.boost > 0:
        told = f"The sample joins with a bump {percent(step.boost)} larger, as ℓ is above g."
    if row - 1 in joined:
        told += " The bump at x′ brings the previous point back into the dictionary."
    names = {row: "the new point", row - 1: "the previous point"}
    gone = [name for at, name in names.items() if at in dropped]
    if older := len(dropped) - len(gone):
        gone.append("1 older point" if older == 1 else f"{older} older points")
    before, after = len(step.before.rows), len(step.after.rows)
    count = f"stays at {after}" if before == after else f"goes from {before} to {after}"
    spent = f", moving f by {number(step.error)}" if gone else ""
    return f"{told} Compression drops {' and '.join(gone) or 'nothing'}{spent}. The count {count}."


VIEW = View(
    name="step",
    label="One step",
    question="What does the online kernel learner COLK do with one sample?",
    controls=("step_size", "tracking_rate", "risk_weight", "compression_budget", "bandwidth"),
    more=("ridge", "kernel"),
    grid=("fit track", "fit equations"),
    run=run,
    draw=draw,
    equations=(
        r"g \leftarrow (1 - \beta)\, g + \beta\, \ell(z')",
        r"u = 2\eta\, (\ell(z) - g)_+",
        r"f \leftarrow (1 - \lambda\alpha) f - \alpha (1 + u)\, \ell'(z)\, \kappa(x, \cdot)",
        r"\qquad + \alpha u\, \ell'(z')\, \kappa(x', \cdot)",
        r"\text{then compress } f \text{ within } \varepsilon",
    ),
    frames=STEPS,
    opens_at_start=True,
    frame_rate=1,
    tries=(
        "Step forward, and watch for the first point to be dropped.",
        "Set β to 1. Now g is just the previous sample's loss.",
        "Choose the polynomial kernel. A bump is no longer local, and at most four points stay.",
    ),
    presets={
        "Keep almost every point": {"compression_budget": 0.0001, "bandwidth": 0.08},
        "Strong risk term": {"risk_weight": 0.5},
        "Polynomial kernel": {"kernel": "polynomial"},
    },
)
