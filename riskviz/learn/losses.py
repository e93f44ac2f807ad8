"""COLK's losses and their slopes."""

import numpy as np

from riskviz.learn.jit import compiled
from riskviz.learn.kernels import INNER


@compiled(forceinline=True, **INNER)
def loss_and_slope(scores: np.ndarray, target: float, width: float, slope: np.ndarray) -> float:
    """ℓ at one sample; writes ℓ′, one value an output, into `slope`.

    One output is Huber's loss of r = f − y: r² up to |r| = width, then 2·width·|r| − width².
    An infinite width makes it the squared loss. More outputs are the multi-class hinge,
    (1 + max_{c≠y} f_c − f_y)₊, where the first of equal rivals counts.
    """
    if len(scores) == 1:
        residual = scores[0] - target
        clipped = min(max(residual, -width), width)
        slope[0] = 2 * clipped
        return clipped * (2 * residual - clipped)
    label = int(target)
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


@compiled()
def sample_losses(scores: np.ndarray, targets: np.ndarray, width: float, out: np.ndarray) -> None:
    """ℓ for each row of scores (rows, outputs)."""
    slope = np.empty(scores.shape[1])
    for row in range(len(scores)):
        out[row] = loss_and_slope(scores[row], targets[row], width, slope)
