"""COLK's losses and their slopes."""

import math

import numpy as np

from riskviz.learn.colk_settings import Loss, Packed
from riskviz.learn.jit import compiled, inlined


@inlined
def huber(error: float, width: float, slope: np.ndarray) -> float:
    """r² up to |r| = δ, then 2δ|r| − δ². With no end to δ it is the squared loss."""
    clipped = min(max(error, -width), width)
    slope[0] = 2 * clipped
    return clipped * (2 * error - clipped)


@inlined
def hinge(scores: np.ndarray, label: int, slope: np.ndarray) -> float:
    """(1 + max_{c≠y} f_c − f_y)₊, where the first of equal rivals counts."""
    rival = 1 if label == 0 else 0
    for output in range(len(scores)):
        slope[output] = 0.0
        if output != label and scores[output] > scores[rival]:
            rival = output
    loss = 1 + scores[rival] - scores[label]
    if loss <= 0:
        return 0.0
    slope[rival], slope[label] = 1.0, -1.0
    return loss


@inlined
def loss_and_slope(s: Packed, scores: np.ndarray, target: float, slope: np.ndarray) -> float:
    """ℓ at one sample. It writes ℓ′, one value an output, into `slope`."""
    if s.loss == Loss.HINGE:
        return hinge(scores, int(target), slope)
    return huber(scores[0] - target, s.huber_width if s.loss == Loss.HUBER else math.inf, slope)


@compiled()
def sample_losses(settings: np.ndarray, scores: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """ℓ for each row of scores (rows, outputs)."""
    losses, slope = np.empty(len(scores)), np.empty(scores.shape[1])
    for row in range(len(scores)):
        losses[row] = loss_and_slope(settings[0], scores[row], targets[row], slope)
    return losses
