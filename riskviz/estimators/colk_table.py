"""A table, studied by least squares: its kernel, ridge and noise, and then its risk's optimum."""

from dataclasses import replace

import numpy as np

from riskviz.estimators import robust
from riskviz.estimators.colk_scaling import distrusts_targets
from riskviz.estimators.colk_search import fit_kernel, fit_ridge
from riskviz.estimators.colk_steps import (
    Values,
    first_findings,
    is_mild,
    settings_from,
    takes_steps,
)
from riskviz.learn.colk import Model, Settings, error_losses
from riskviz.learn.colk_optimum import solve
from riskviz.learn.colk_optimum.basis import Basis, WeightedRows
from riskviz.learn.risk import cvar

GAP = 1e-6  # A row this near the dictionary's span, in squared distance, does not join it.
# A wide kernel needs a small ridge to show detail, and steps take about 1/λ rows to find it.
LEAST_RIDGES = {"solve": 1e-7, "stream": 1e-4, "steps": 1e-3}
SAMPLE_ROWS = 10_000
TRIMMINGS = 3
FURTHEST = 1e6  # spreads; a corrupt target counts as no further off, so that its loss is finite
MILD_PULL = 0.075


class TableSolver:
    """`found` has what the rows suggest for the parameters that are `given` as "auto"."""

    def __init__(self, given: Values, rows: WeightedRows, *, stream: bool) -> None:
        self.given, self.found = given, first_findings(given, rows.X, rows.n_classes)
        self.least_ridge = LEAST_RIDGES[
            "steps" if takes_steps(given) else "stream" if stream else "solve"
        ]
        self.intercept = given["standardize"] and not rows.n_classes
        if takes_steps(given):  # They need only rough settings, which a sample gives.
            rows = rows[:SAMPLE_ROWS]
        if distrusts_targets(given):
            furthest = FURTHEST * robust.spread(rows.y, rows.shares)
            rows = replace(rows, y=rows.y.clip(-furthest, furthest))
            self.guesses = self._trim(rows)
            self._use(rows)
        else:
            theta = self._search(rows)
            self.guesses = self.basis.scores(theta)[0]

    def _use(self, rows: WeightedRows) -> None:
        self.rows = replace(rows, X=rows.X * self.found["relevance"])
        budget = self.given["compression_budget"]
        gap = GAP if budget == "auto" else budget**2
        self.basis = Basis.of(settings_from(self.given, self.found), self.rows, gap, self.intercept)

    def _search(self, rows: WeightedRows) -> np.ndarray:
        """Find the kernel and the ridge. Returns θ for their least-squares fit."""
        given, found = self.given, self.found
        if given["kernel"] == "gaussian" and given["bandwidth"] == "auto":
            free = given["relevance"] == "auto" and not takes_steps(given)
            relevance = np.ones(rows.X.shape[1]) if free else np.array(found["relevance"])
            found["bandwidth"], learnt = fit_kernel(
                replace(rows, X=rows.X * relevance),
                intercept=self.intercept,
                each_feature=free and given["standardize"],
                least_ridge=self.least_ridge,
            )
            found["relevance"] = tuple((relevance * learnt).tolist())
        self._use(rows)
        guard_tail = is_mild(given) and given["ridge"] == "auto"
        found["ridge"], found["noise"], self.guard_cost = fit_ridge(self.basis, rows, guard_tail)
        return self.basis.ridge_fit(rows, found["ridge"])

    def _trim(self, rows: WeightedRows) -> np.ndarray:
        """Search a few times, each on the rows that the last fit explains. Returns the last fit."""
        middle = robust.quantile(rows.y, 0.5, rows.shares)
        offsets = rows.y - middle
        unit = robust.median_spread(offsets, rows.shares) or robust.spread(offsets, rows.shares)
        trusted = replace(rows, y=middle + offsets.clip(-3 * unit, 3 * unit))
        near = np.ones(len(offsets), bool)
        for _ in range(TRIMMINGS):
            theta = self._search(trusted)
            model = self.basis.model(settings_from(self.given, self.found), theta)
            errors = rows.y - model.predict(rows.X * self.found["relevance"])
            for _ in range(TRIMMINGS):
                errors -= robust.quantile(errors[near], 0.5, rows.shares[near])
                noise = max(robust.median_spread(errors[near], rows.shares[near]), unit / 20)
                near = np.abs(errors) <= 3 * noise
            trusted = rows[near]
        self.found["noise"] = max(noise, self.found["noise"]) or 1.0
        return rows.y - errors

    def optimum(self) -> tuple[Model, float]:
        """The best f for the risk, and its intercept."""
        given = self.given
        if is_mild(given):
            self._find_mild_risk()
        cap = 1.0 if given["loss"] == "huber" else None
        settings = settings_from(given, self.found | {"risk_cap": cap})
        if given["risk"] == "cvar" and given["ridge"] == "auto" and not self.rows.n_classes:
            return self._tail_optimum(settings)
        return self._solve(settings)

    def _solve(self, settings: Settings) -> tuple[Model, float]:
        guesses = self.guesses if distrusts_targets(self.given) else None
        return solve(settings, self.basis, self.rows, guesses)

    def _find_mild_risk(self) -> None:
        """The η that adds a small share to the errors' pull on f, however heavy their tail."""
        errors, shares = np.abs(self.guesses - self.rows.y), self.rows.shares
        excess = np.maximum(errors**2 - shares @ errors**2, 0)
        pull, added = shares @ errors, 2 * shares @ (excess * errors)  # E|r|, and E(u|r|)/η
        eta = float(MILD_PULL * pull / max(added, pull**3)) if pull > 1e-9 else 0.0
        self.found |= {"risk_weight": eta, "risk_cap": float(2 * eta * excess.max())}

    def _tail_optimum(self, settings: Settings) -> tuple[Model, float]:
        """λ grows with the objective, by CV@R/mean, but not so far that the tail gains nothing."""
        rows, a = self.rows, settings.tail_fraction
        neutral = error_losses(settings, self.guesses - rows.y)
        to_beat = cvar(neutral, a, rows.shares)
        growth = to_beat / (rows.shares @ neutral) if to_beat else 1.0
        for factor in (growth, growth**0.5, 1):
            model, intercept = self._solve(replace(settings, ridge=float(factor * settings.ridge)))
            if cvar(model.losses(rows.X, rows.y - intercept), a, rows.shares) < 0.98 * to_beat:
                break
        return model, intercept
