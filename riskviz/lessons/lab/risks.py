"""The risks on offer, and the sliders of the learners that minimise them."""

from dataclasses import dataclass

from riskviz.learn.colk_settings import COLK
from riskviz.lessons.kit import Number, Settings
from riskviz.settings import CVAR_SGD, Setting


class Automatic(Number):
    """A slider whose ends are multiples of a value that the estimator has yet to choose."""

    @classmethod
    def spanning(cls, setting: Setting, below: float, above: float) -> Number:
        return cls.of(setting, 1 / below, above, default=1, valid=(1e-15, 1e6))


TAIL = Number.of(COLK["tail_fraction"], 0.02, 1, default=0.1)
RISK_WEIGHT = Number.of(COLK["risk_weight"], 0.01, 1, zero=True, valid=(0, 100))
TRACKING_RATE = Number.of(COLK["tracking_rate"], 0.001, 1)
RISK_CAP = Number.of(COLK["risk_cap"], 0.1, 30, default=10)
PASSES = Number("n_passes", "passes", 1, "Times through the rows.", 1, 1e6, whole=True)
KERNEL_SLIDERS = (
    Automatic.spanning(COLK["compression_budget"], 10, 100),
    Automatic.spanning(COLK["step_size"], 20, 50),
    Automatic.spanning(COLK["bandwidth"], 8, 8),
    Automatic.spanning(COLK["ridge"], 100, 300),
    Number.of(COLK["max_points"], 5, 300, default=100, whole=True),
    PASSES,
    Automatic.spanning(COLK["huber_width"], 10, 10),
)
THRESHOLD_STEP = Automatic.spanning(COLK["threshold_step"], 100, 100)
UPDATE = r"f \leftarrow (1 - \lambda\alpha) f - \alpha w \ell' \kappa(x, \cdot)"


@dataclass(frozen=True)
class OfferedRisk:
    label: str
    sliders: tuple[Number, ...]  # the first one sets how much it counts
    presets: dict[str, Settings]
    equations: tuple[str, ...]
    fixed: Settings


RISKS = {
    "cvar": OfferedRisk(
        "CV@R",
        (TAIL, THRESHOLD_STEP),
        {"No risk": {"tail_fraction": 1}, "Mild": {"tail_fraction": 0.5}},
        (r"\min_f \mathrm{CV@R}_a(\ell)", r"w = A / a", UPDATE),
        {"risk": "cvar"},
    ),
    "tilt": OfferedRisk(
        "tilt",
        (Number.of(COLK["tilt"], -1, 2, default=0.5, step=0.05), TRACKING_RATE, RISK_CAP),
        {"No risk": {"tilt": 0}, "Ignore outliers": {"tilt": -0.5}},
        (r"\min_f \frac{1}{\tau} \log \mathbb{E}[\exp(\tau\ell)]", r"w = \exp(\tau\ell)/g", UPDATE),
        {"risk": "tilt"},
    ),
    "semivariance": OfferedRisk(
        "semivariance",
        (RISK_WEIGHT, TRACKING_RATE, RISK_CAP),
        {"No risk": {"risk_weight": 0}, "Tail first": {"risk_weight": 0.5}},
        (
            r"\min_f \mathbb{E}[\ell] + \eta \mathbb{E}[(\ell - \mathbb{E}\ell)_+^2]",
            r"w = 1 + 2\eta (\ell - g)_+",
        ),
        {"risk": "semivariance"},
    ),
    "limit": OfferedRisk(
        "mean, under a CV@R limit",
        (Number.of(COLK["cvar_limit"], 0.5, 4, default=1.5, step=0.1), TAIL),
        {"Loose limit": {"cvar_limit": 4}},
        (r"\min_f \mathbb{E}[\ell] \text{ with } \mathrm{CV@R}_a(\ell) \le b", UPDATE),
        {"risk_weight": 0},
    ),
}
LINEAR = OfferedRisk(
    "CV@R",
    (
        Number.of(CVAR_SGD["tail_fraction"], 0.02, 1),
        Automatic.spanning(CVAR_SGD["step_size"], 100, 1000),
        Automatic.spanning(CVAR_SGD["threshold_step"], 100, 100),
        Automatic.spanning(CVAR_SGD["ridge"], 10, 1000),
        PASSES,
    ),
    {"No risk": {"tail_fraction": 1}, "Tail first": {"tail_fraction": 0.1}},
    (
        r"\min_\theta \mathrm{CV@R}_\alpha(\ell)",
        r"\theta \leftarrow \theta - (\beta/\alpha) A \nabla\ell",
    ),
    {},
)
