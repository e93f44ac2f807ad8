"""Both distributions with their tails shaded, and every measure side by side."""

from riskviz.learn.risk import semivariance
from riskviz.lessons import kit
from riskviz.lessons.kit import Condition, Goal, Picture, Score, Table
from riskviz.lessons.kit.words import number, percent
from riskviz.lessons.tails import samples
from riskviz.lessons.tails.samples import Distribution, SameMean

MEASURES = "", "mean", "VaR", "CV@R", "maximum", "variance", "semivariance"


def draw(pair: SameMean, frame: int) -> Picture:
    settings, shocks, rival = pair
    bars = []
    for sample, floor in (shocks, 1.15), (rival, 0):
        bars += samples.histogram(sample, floor, sample.var)
        rules = {"mean": sample.losses.mean(), "VaR": sample.var, "CV@R": sample.cvar}
        for (name, place), dash in zip(rules.items(), ("dot", "dash", "solid"), strict=True):
            style = {"series": f"{name}, {sample.name}", "showlegend": sample is shocks}
            bars.append(samples.upright(place, floor, name, dash=dash, ghost=True, **style))
    return Picture(
        {
            "losses": samples.losses_figure("How common each loss is, tail filled in", bars, 2.2),
            "measures": Table("Side by side", [_measures(shocks), _measures(rival)], MEASURES),
        },
        f"The mean loss is {shocks.losses.mean():.2f} for “{shocks.name}”, and "
        f"{rival.losses.mean():.2f} for “{rival.name}”. The worst "
        f"{percent(settings['tail_fraction'])} of losses, the tail, start at the value at risk, "
        "VaR. Their mean is the conditional value at risk, CV@R.",
        [Score(f"CV@R, {each.name}", each.cvar, ".2f") for each in (shocks, rival)],
    )


def _measures(sample: Distribution) -> list[str]:
    Z = sample.losses
    values = Z.mean(), sample.var, sample.cvar, Z.max(), Z.var(), semivariance(Z)
    return [sample.name, *(number(value, ".2f") for value in values)]


def _fools_the_var(pair: SameMean) -> list[Goal | Condition]:
    settings, shocks, rival = pair
    return [
        Goal(Score("α", settings["tail_fraction"]), at_most=0.15),
        Goal(Score("VaR lower by", rival.var - shocks.var, ".2f"), at_least=0.1),
        Goal(Score("CV@R higher by", shocks.cvar - rival.cvar, ".2f"), at_least=2),
        Condition("no added losses", not settings["points"]),
    ]


def _larger_shocks(pair: SameMean) -> tuple[str, str]:
    before, after = samples.run(pair.settings | {"shock_size": 4}).shocks, pair.shocks
    return "rises" if after.var > before.var else "falls", (
        f"The VaR goes from {before.var:.2f} to {after.var:.2f}, and the CV@R from "
        f"{before.cvar:.2f} to {after.cvar:.2f}. The tail starts among the ordinary losses, which "
        "shrink to keep the mean. Only the CV@R sees how far the shocks lie beyond it."
    )


VIEW = kit.View(
    name="tail",
    label="Same mean",
    question="Two risks have the same mean. Which would you rather run?",
    controls=("tail_fraction", "shock_chance", "shock_size", "rival"),
    grid=("losses", "losses", "losses", "measures"),
    run=samples.run,
    draw=draw,
    equations=(
        samples.LOSS,
        r"P(Z > \mathrm{VaR}) = \alpha",
        r"\mathrm{CV@R} = \text{mean of the worst } \alpha \text{ of } Z",
    ),
    slider=("tail_fraction", ()),
    poke=samples.POKE,
    tries=(
        "Move α to 1, where the CV@R is the mean, then to its least, where it is the maximum.",
        "Make shocks rarer than α, then larger. Which measure notices?",
        "Compare with rare windfalls: the variance ties, but not the semivariance.",
    ),
    presets={
        "Same variance": {"rival": "mirror"},
        "VaR misleads": {"tail_fraction": 0.3, "shock_chance": 0.2, "shock_size": 8},
    },
    challenges=(
        kit.Challenge(
            "Fool the VaR: with α at most 0.15, give the shocks the lower VaR but the higher CV@R.",
            _fools_the_var,
            {"tail_fraction": 0.15, "shock_size": 8},
        ),
    ),
    predictions=(
        kit.Prediction(
            "One loss in ten is a shock. Shocks double in size, from 4 to 8, while the mean stays "
            "the same. What happens to the VaR, where the worst 20% of losses start?",
            {"rises": "It rises", "falls": "It falls"},
            {"tail_fraction": 0.2, "shock_size": 8},
            _larger_shocks,
        ),
    ),
)
