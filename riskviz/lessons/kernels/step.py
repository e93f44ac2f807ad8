"""One step of COLK a frame, with its numbers filled into the equations."""

from typing import NamedTuple

import numpy as np

from riskviz.data.curves import Samples
from riskviz.learn import colk
from riskviz.lessons.kernels import task
from riskviz.lessons.kernels.task import TRUTH
from riskviz.lessons.kit import Figure, Picture, Score, Settings, Table, View, marks
from riskviz.lessons.kit.records import stop_notice
from riskviz.lessons.kit.words import moment, number, percent

STEPS = 26
LOSS_AXIS = marks.axis("loss", 1e-3, 10, log=True)


class Walk(NamedTuple):
    stream: Samples
    steps: list[colk.Step]  # fewer than the stream's rows if the run stopped, but never none
    notice: str


def run(settings: Settings) -> Walk:
    stream, chosen = task.ripple_stream(settings)[:STEPS], task.learner(settings)
    steps = filter(None, map(colk.Learner(chosen, n_features=1).step, stream.x, stream.y))
    return Walk(stream, list(steps), stop_notice(colk.train(chosen, stream.X, stream.y)))


def draw(walk: Walk, frame: int) -> Picture:
    stream, row = walk.stream, min(frame, len(walk.steps) - 1)
    step, past, new = walk.steps[row], stream[:row], stream[row : row + 1]
    # The bump at x′ brings the previous point back, if compression had dropped it.
    returns = step.previous_bump.any() and row - 1 not in step.before.rows
    joined = [row - 1, row] if returns else [row]
    dropped = stream.X[np.setdiff1d([*step.before.rows, *joined], step.after.rows)]
    kept = step.after.dictionary
    ring: dict = {"symbol": "circle-x-open", "size": 15}
    traces = [
        marks.dots(past.x, past.y, size=5, opacity=0.6, series="earlier samples"),
        task.TRUE_CURVE,
        marks.line(TRUTH.x, step.before.predict(TRUTH.X), "old f", marks.GREY, dash="dash"),
        marks.line(TRUTH.x, step.after.predict(TRUTH.X), "new f", marks.RISK_AWARE, ghost=True),
        marks.dictionary_dots(kept[:, 0], step.after.predict(kept)),
        marks.dots(dropped[:, 0], step.after.predict(dropped), "dropped", marks.VERMILION, **ring),
        marks.dots(new.x, new.y, "", marks.ORANGE, symbol="star", size=16, series="new sample"),
    ]
    fit = Figure("A sample ★ arrives, and f moves towards it", traces, task.X_AXIS, task.Y_AXIS)
    larger = f", {percent(step.boost)} larger as its loss ℓ is above g" if step.boost else ""
    back = ", and the previous point returns" if returns else ""
    return Picture(
        {"fit": fit, "track": _tracking(walk.steps[: row + 1]), "equations": _workings(walk, row)},
        f"The sample adds a bump{larger}. The dictionary held {len(step.before.rows)}. The new "
        f"point joins{back}; compression drops {len(dropped) or 'none'}, which leaves "
        f"{len(step.after.rows)}.",
        [Score("dictionary points", len(step.after.rows), "d")],
        notice=walk.notice,
        moment=moment(row + 1, STEPS),
    )


def _tracking(steps: list[colk.Step]) -> Figure:
    at, g = np.arange(1, len(steps) + 1), [step.after.mean_loss for step in steps]
    traces = [
        marks.dots(at, [step.loss for step in steps], "each loss ℓ"),
        marks.line(at, g, "g", marks.RISK_AWARE, ghost=True),
    ]
    shown = [marks.within(trace, y=LOSS_AXIS) for trace in traces]
    return Figure("g tracks the mean loss", shown, marks.axis("step", 0, STEPS + 1), LOSS_AXIS)


def _workings(walk: Walk, row: int) -> Table:
    def fill(template: str, *values: float) -> str:
        *terms, result = map(number, values)
        factors = (f"({term})" if term.startswith("−") else term for term in terms)
        return f"{template.format(*factors)} = {result}"

    step, y = walk.steps[row], walk.stream.y[row]
    s, g, u = step.after.settings, step.after.mean_loss, step.boost
    f = step.before.predict(walk.stream.X[[row]])[0]
    blend = 1 - s.tracking_rate, step.before.mean_loss, s.tracking_rate, step.previous_loss, g
    excess = s.risk_weight, step.loss, g, u
    rows = [
        ("loss ℓ", fill("({} − {})²", f, y, step.loss)),
        ("its slope ℓ′", fill("2 × ({} − {})", f, y, 2 * (f - y))),
        ("mean loss g", fill("{} × {} + {} × {}", *blend) if row else "0 at the first step"),
        ("extra weight u", fill("2 × {} × ({} − {})₊", *excess) if row else "0 at the first step"),
        ("bump at x", fill("−{} × (1 + {}) × {}", s.step_size, u, 2 * (f - y), step.bump[0])),
        ("bump at the previous x′", number(step.previous_bump[0])),
    ]
    return Table("This step's numbers, in the equations", rows)


VIEW = View(
    name="step",
    label="One step",
    question="How can a curve be learnt from bumps, one sample at a time?",
    controls=("step_size", "tracking_rate", "risk_weight", "compression_budget", "bandwidth"),
    more=("ridge", "kernel"),
    grid=("fit equations", "fit track"),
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
        "Set β to 1, and step. Now g is just the previous sample's loss.",
        "Choose the polynomial kernel. A bump is no longer local, and at most four points stay.",
    ),
    presets={
        "Keep almost every point": {"compression_budget": 0.0001, "bandwidth": 0.08},
        "Strong risk term": {"risk_weight": 0.5},
    },
)
