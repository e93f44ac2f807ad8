"""COLK in plain NumPy, straight from the equations, with a literal refit of every candidate."""

import numpy as np


def true_curve(X):
    return 2 * X[:, 0] + 3 * np.sin(6 * X[:, 0])


def curve(rows, seed=100):
    rng = np.random.default_rng(seed)
    X = rng.random((rows, 1))
    return X, true_curve(X) + rng.normal(0, 0.3, rows)


def gram(settings, A, B):
    if settings.kernel == "polynomial":
        return (A @ B.T + settings.kernel_offset) ** settings.degree
    return np.exp(-((A[:, None] - B[None]) ** 2).sum(axis=2) / (2 * settings.bandwidth**2))


def loss_and_slope(settings, f, y):
    if settings.loss == "hinge":
        label, slope = int(y), np.zeros(len(f))
        rival = np.argmax(np.where(np.arange(len(f)) == label, -np.inf, f))
        loss = max(1 + f[rival] - f[label], 0)
        slope[[rival, label]] = (1, -1) if loss > 0 else (0, 0)
        return loss, slope
    r, width = f[0] - y, settings.huber_width
    if settings.loss == "huber" and abs(r) > width:
        return 2 * width * abs(r) - width**2, np.array([2 * width * np.sign(r)])
    return r**2, np.array([2 * r])


def refit(K, W, kept):
    """The projection of f on the kept points, and its squared distance from f."""
    projected = np.linalg.solve(K[np.ix_(kept, kept)], K[kept] @ W)
    gap = W.copy()
    gap[kept] -= projected
    return projected, np.sum(gap * (K @ gap))


def compress(K, W, budget, limit):
    kept = list(range(len(W)))
    while kept:
        errors = [refit(K, W, [i for i in kept if i != j])[1] for j in kept]
        if min(errors) > budget**2 and len(kept) <= limit:
            break
        del kept[np.argmin(errors)]
    return kept, refit(K, W, kept)[0]


def steps(s, X, y, outputs=1):
    """Yield (dictionary rows, weights, w, g, t, ν) after each row. The tilt's g is (1/τ) log g."""
    rows, W, t, nu = [], np.zeros((0, outputs)), 0.0, 0.0
    g, a = 0.0, s.tail_fraction
    cap = np.inf if s.risk_cap is None else s.risk_cap
    old_loss, old_slope = None, np.zeros(outputs)  # of z′, from before f learnt from it
    for n in range(len(X)):
        age = 1 + n / s.decay_offset
        alpha = s.step_size / age**s.step_decay
        beta = s.tracking_rate / age**s.tracking_decay
        epsilon = s.compression_budget / age**s.budget_decay
        tau = s.tilt * min(1, (n + 1) / max(s.tilt_ramp, 1))
        loss, slope = loss_and_slope(s, gram(s, X[[n]], X[rows])[0] @ W, y[n])

        if n and s.risk == "tilt":
            g = np.log((1 - beta) * np.exp(tau * g) + beta * np.exp(tau * old_loss)) / tau
        elif n:
            g = (1 - beta) * g + beta * old_loss
        if n and s.cvar_limit is not None:
            nu = max(nu + s.multiplier_step * (t + max(old_loss - t, 0) / a - s.cvar_limit), 0)
        if n and (s.risk == "cvar" or s.cvar_limit is not None):
            t -= s.threshold_step * (1 - (old_loss > t) / a)

        u = min(2 * s.risk_weight * max(loss - g, 0), cap) if n and s.risk == "semivariance" else 0
        if s.risk == "semivariance":
            w = 1 + u
        elif s.risk == "cvar":
            w = min((loss > t) / a, 1 + cap)
        else:
            lands_on_y = 0.5 / (alpha * gram(s, X[[n]], X[[n]]).item())
            w = min(np.exp(tau * loss) / np.exp(tau * g), 1 + cap, max(lands_on_y, 1))
        w, u = (w + nu * (loss > t) / a) / (1 + nu), u / (1 + nu)

        W = (1 - s.ridge * alpha) * W
        for row, bump in ((n - 1, u * old_slope), (n, -w * slope)):
            if bump.any():
                if row not in rows:
                    rows, W = [*rows, row], np.vstack([W, np.zeros(outputs)])
                W[rows.index(row)] += alpha * bump

        if s.when_full == "drop_smallest":
            kept = np.sort(np.argsort(-(W**2).sum(axis=1))[: s.max_points])
            W = W[kept]
        else:
            kept, W = compress(gram(s, X[rows], X[rows]), W, epsilon, s.max_points)
        rows, old_loss, old_slope = [rows[i] for i in kept], loss, slope
        yield rows, W, w, g, t, nu
