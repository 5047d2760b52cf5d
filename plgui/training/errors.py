"""How far a solver's scene is from a capture's answer."""

import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d

from plgui.shake.convolution import filtered
from plgui.training.captures import Capture


def solver_loss(scene: Tensor, capture: Capture) -> Tensor:
    # Both errors are least for the same scene. The search reads kernels from the second, which the first dwarfs.
    share = 0.35 if scene.shape[1] == 1 else 0.15
    error = restoration_error(scene, capture) ** (1 - share) * reblurring_error(scene, capture) ** share
    return error.pow(0.3).mean()


def restoration_error(scene: Tensor, capture: Capture, unseen: float = 2e-4) -> Tensor:
    """Each patch's mean squared error inside its frame, plus an error that is too small to see.

    The weights come from the estimate and not from the truth, which would bias the shadows towards black.
    Ripples on a plain wall add little to that mean but offend the eye, so where the model of the blur is inexact,
    each small block also counts for itself.
    """
    inside, errors = capture.observation.seen.amax(1, keepdim=True), weighted_errors(scene, capture, scene.detach())
    shares = avg_pool2d(inside, 12)
    whole = errors.mean((1, 2, 3)) / inside.mean((1, 2, 3)) + unseen
    local = (avg_pool2d(errors, 12) / shares.clamp(min=0.01) + unseen / 2) ** 0.3
    local = ((local * shares).sum((1, 2, 3)) / shares.sum((1, 2, 3))) ** (1 / 0.3)
    share = torch.maximum(0.85 * capture.observation.processed, 0.6 * capture.uncertainty).flatten()
    return whole ** (1 - share) * local**share


def reblurring_error(scene: Tensor, capture: Capture) -> Tensor:
    """Each patch's mean squared error once it is blurred again, in noise variances."""
    observation = capture.observation
    counted = observation.seen * (1 - observation.clipped)
    estimate, truth = (filtered(image, capture.transfer) for image in (scene, capture.scene))
    variance = estimate.detach().clamp(min=0) + 0.1 * observation.typical + observation.read + 0.5
    return ((estimate - truth).square() / variance * counted).sum((1, 2, 3)) / (counted.sum((1, 2, 3)) + 1) + 2e-3


def weighted_errors(scene: Tensor, capture: Capture, brightness: Tensor) -> Tensor:
    """(batch, 1, H, W): squared errors in the frame, weighted roughly as a display's gamma would at `brightness`."""
    estimate, truth, brightness = (_softly_clipped(x, 1.3 * capture.clip) for x in (scene, capture.scene, brightness))
    level = torch.minimum(capture.scene, capture.clip).mean((-2, -1), keepdim=True)
    level = level + 0.3 * (capture.observation.read + 0.1).sqrt()
    shadow = 0.2 if scene.shape[1] == 3 else 0.6
    error = (estimate - truth).square() / (level * (brightness.clamp(min=0) + shadow * level))
    return error.mean(1, keepdim=True) * capture.observation.seen.amax(1, keepdim=True)


def _softly_clipped(image: Tensor, knee: Tensor) -> Tensor:
    """Light above the knee shows as white whatever its value, so it counts only logarithmically."""
    return torch.minimum(image, knee) + 0.5 * knee * (2 * (image / knee - 1).clamp(min=0)).log1p()
