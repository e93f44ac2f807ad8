"""A table, studied by least squares: its kernel, ridge and noise, and then its risk's optimum."""

from dataclasses import replace

import numpy as np

from riskviz.estimators.colk_choices import Request
from riskviz.estimators.colk_search import fit_kernel, fit_ridge
from riskviz.learn.colk_model import Model, error_losses
from riskviz.learn.colk_optimum import solve
from riskviz.learn.colk_optimum.basis import Basis, WeightedRows
from riskviz.learn.colk_settings import COLKSettings
from riskviz.learn.risk import cvar, value_at_risk

KERNEL_ROWS = 1000
WHOLE_ROWS = 6000  # A longer table is studied on this many, and solved on √(this × its rows).


def spread(deviations: np.ndarray, weights: np.ndarray | None = None) -> float:
    """A standard deviation from the median size that is not 0. Nearly half may be wild."""
    counts = (deviations != 0) * (1.0 if weights is None else weights)
    return 1.4826 * value_at_risk(abs(deviations), 0.5, counts) if counts.any() else 0.0


class TableSolver:
    """`found` has what the rows suggest for the parameters that are "auto"."""

    def __init__(self, request: Request, rows: WeightedRows) -> None:
        self.request, self.rows = request, rows
        self.intercept = request.standardize and not rows.n_classes
        if request.distrusts_targets:
            furthest = 1e6 * spread(rows.y, rows.shares)  # A corrupt target's loss stays finite.
            self.rows = replace(rows, y=rows.y.clip(-furthest, furthest))
            self._trim(self.rows[:WHOLE_ROWS])
        else:
            self._search(rows[:WHOLE_ROWS])

    def _search(self, rows: WeightedRows) -> None:
        request = self.request
        self.found = found = request.first_findings(self.rows.X.shape, rows.n_classes)
        if (request.kernel, request.bandwidth) == ("gaussian", "auto"):
            # A wide kernel needs a small ridge to show detail, and steps take 1/λ rows to find it.
            least_ridge = 1e-3 if request.takes_steps else 1e-7
            free = request.relevance == "auto" and request.standardize and not request.takes_steps
            sample = self._stretched(rows[:KERNEL_ROWS])
            width, factors, noise_ratio = fit_kernel(sample, least_ridge, self.intercept, free)
            relevance = tuple((factors * found.relevance).tolist())
            # A point is needed only if the part of f that it alone carries shows through the noise.
            budget = min(0.05 * noise_ratio, 0.005) ** 0.5
            self.found = replace(
                found, relevance=relevance, bandwidth=width, compression_budget=budget
            )
        self._fit_squares(rows)

    def _stretched(self, rows: WeightedRows) -> WeightedRows:
        return replace(rows, X=rows.X * self.found.relevance)

    def _fit_squares(self, rows: WeightedRows) -> None:
        settings = self.request.settings(self.found)
        self.basis = Basis(settings, self._stretched(rows), self.intercept)
        guard_tail = self.request.is_mild and self.request.ridge == "auto"
        ridge, noise, cost = fit_ridge(self.basis, rows, guard_tail)
        self.found = replace(
            self.found, ridge=ridge, noise=noise, knows_noise=True, guard_cost=cost
        )
        self.squares = self.basis.model(settings, self.basis.ridge_fit(rows, ridge))

    def _errors(self, rows: WeightedRows) -> np.ndarray:
        """Those of the latest least-squares fit, as (outputs, rows)."""
        model, intercept = self.squares
        return model.scores(self._stretched(rows).X).T + intercept - rows.targets

    def _trim(self, rows: WeightedRows) -> None:
        """Search three times, each on the rows within 3σ of the last fit."""
        unit = spread(rows.y - (middle := value_at_risk(rows.y, 0.5, rows.shares)), rows.shares)
        trusted = replace(rows, y=rows.y.clip(middle - 3 * unit, middle + 3 * unit))
        near = np.ones(len(rows.y), bool)
        for _ in range(3):
            self._search(trusted)
            errors = self._errors(rows)[0]
            for _ in range(3):
                errors -= value_at_risk(errors[near], 0.5, rows.shares[near])
                noise = max(spread(errors[near], rows.shares[near]), unit / 20)
                near = np.abs(errors) <= 3 * noise
            trusted = rows[near]
        self.found = replace(self.found, noise=max(noise, self.found.noise))

    def optimum(self) -> tuple[Model, float]:
        """The best f for the risk, and its intercept."""
        request, rows = self.request, self.rows
        if len(rows.y) > WHOLE_ROWS:
            losses = (self._errors(rows) ** 2).sum(axis=0)
            if request.distrusts_targets:  # A corrupt target tells no more than any other.
                losses = losses.clip(max=(2 * self.found.noise) ** 2)
            rows = rows.thinned(losses, (WHOLE_ROWS * len(losses)) ** 0.5)
        guesses, errors = rows, self._errors(rows)[0]
        if request.distrusts_targets:  # All rows count again, but the start is the trimmed fit.
            self.basis = Basis(request.settings(self.found), self._stretched(rows), self.intercept)
            guesses = replace(rows, y=rows.y + errors)
        elif rows is not self.rows:
            self._fit_squares(rows)
        s = request.settings(self.found)
        if (request.risk, request.ridge) == ("cvar", "auto") and not rows.n_classes:
            # λ grows with the objective, by CV@R/mean, unless the tail would then gain nothing.
            neutral = error_losses(s, errors) + 1e-30
            to_beat = cvar(neutral, s.tail_fraction, rows.shares)
            grown = replace(s, ridge=float(s.ridge * to_beat / (rows.shares @ neutral)))
            model, intercept = solve(grown, self.basis, rows, guesses)
            losses = model.losses(self._stretched(rows).X, rows.y - intercept)
            if cvar(losses, s.tail_fraction, rows.shares) < 0.98 * to_beat:
                return model, intercept
        if (request.loss, request.ridge) == ("huber", "auto"):
            return self._unbent(s, rows, guesses)
        return solve(s, self.basis, rows, guesses)

    def _unbent(
        self, s: COLKSettings, rows: WeightedRows, guesses: WeightedRows
    ) -> tuple[Model, float]:
        """An outlier's pull is bounded but never ends, so under a small ridge f bends to reach it.

        That shows in the other rows' leave-one-out errors. The ridge is raised until they recover.
        """
        noise, tried = self.found.noise, {}
        trusted = rows.shares * (abs(guesses.y - rows.y) <= 3 * noise)
        for ridge in s.ridge * 10.0 ** np.arange(10):
            model, intercept = fit = solve(replace(s, ridge=ridge), self.basis, rows, guesses)
            errors = model.predict(self._stretched(rows).X) + intercept - rows.y
            loss = trusted @ (errors * self.basis.left_out_factor(rows.shares, ridge)) ** 2
            tried[loss] = fit
            if loss <= 2 * noise**2:
                break
        return tried[min(tried)]
