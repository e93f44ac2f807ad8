"""The poster's recursion in plain NumPy, and the batch problem in cvxpy."""

import numpy as np


def recursion(X, y, tail_fraction, step_size, threshold_step, ridge):
    """θ and t after each row."""
    theta, t = np.zeros(X.shape[1]), 0.0
    thetas, thresholds = [], []
    for x, target in zip(X, y, strict=True):
        loss = (target - theta @ x) ** 2 + ridge * theta @ theta
        gradient = -2 * (target - theta @ x) * x + 2 * ridge * theta
        in_tail = float(loss > t)
        t = t - threshold_step * (1 - in_tail / tail_fraction)
        theta = theta - step_size / tail_fraction * in_tail * gradient
        thetas.append(theta)
        thresholds.append(t)
    return np.array(thetas), np.array(thresholds)


def cvxpy_optimum(X, y, tail_fraction, ridge):
    """θ* and G*."""
    import cvxpy as cp

    theta, t = cp.Variable(X.shape[1]), cp.Variable()
    excess = cp.sum(cp.pos(cp.square(y - X @ theta) - t)) / (tail_fraction * len(y))
    problem = cp.Problem(cp.Minimize(t + excess + ridge * cp.sum_squares(theta)))
    problem.solve(solver=cp.CLARABEL)
    return theta.value, problem.value
