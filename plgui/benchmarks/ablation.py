"""What each of FIO-Net's five secrets is worth: tiny networks, trained alike, with one secret switched off in each."""

from collections import deque
from collections.abc import Iterator, Sequence
from dataclasses import fields
from functools import partial
from pathlib import Path

import numpy as np
import torch
from safetensors.torch import load_file

from plgui.benchmarks import scores
from plgui.benchmarks.cases import Case, known_kernel_sets
from plgui.benchmarks.report import write_json
from plgui.papers.estimate.reblurring import mirrored_observation, unmirrored
from plgui.papers.restore.fionet import ALL_SECRETS, FioNet, Secrets
from plgui.runtime.arrays import Array
from plgui.runtime.errors import PlguiError
from plgui.shake.convolution import transfer
from plgui.training.loop import train
from plgui.training.unrolled import UnrolledRecipe

WIDTH, SIDE, HELD_OUT_EVERY = 8, 192, 10
STEPS = 5_500
"""About ten minutes on one core with bfloat16."""
QUICKER = 4
"""A single iteration gets this many times the steps, which take it about as long."""
VARIANTS = {
    "all": (ALL_SECRETS, 0),
    "all-again": (ALL_SECRETS, 1),
    **{f"without-{secret.name.replace('_', '-')}": (Secrets(**{secret.name: False}), 0) for secret in fields(Secrets)},
}
"""Each with its seed. The second shows how much is chance."""


def ablation(
    photographs: Sequence[Array], names: Sequence[str], steps: int, folder: Path, device: torch.device
) -> Iterator[str]:
    """Yield a table's lines. A stopped run resumes from the checkpoints in the folder."""
    if len(photographs) < 2:
        raise PlguiError("--images must hold photographs to train on, and at least one more to test on.")
    training = [photograph for index, photograph in enumerate(photographs) if index % HELD_OUT_EVERY]
    greys = [photograph[:SIDE, :SIDE, 1] for photograph in photographs[::HELD_OUT_EVERY]]
    cases, measured = [case for cases in known_kernel_sets(greys).values() for case in cases()], {}
    yield f"{'':34}    PSNR  against the first, and its standard error"
    for name in names:
        (secrets, seed), file = VARIANTS[name], folder / f"{name}.safetensors"
        recipe = UnrolledRecipe(
            partial(FioNet, WIDTH, secrets), training, steps * (1 if secrets.iterations else QUICKER)
        )
        deque(train(recipe, recipe.steps, file, device, seed=seed), maxlen=0)
        model = recipe.model().to(device)
        model.load_state_dict(load_file(file))
        measured[name] = [_psnr(model, case, device) for case in cases]
        # A picture's nine cases are alike, so each picture counts once towards the error.
        gains = np.subtract(measured[name], measured[names[0]]).reshape(-1, len(greys)).mean(0)
        yield f"{name:34}{np.mean(measured[name]):8.2f}{gains.mean():+8.2f}{gains.std() / len(gains) ** 0.5:8.3f}"
    write_json(folder / "secrets.json", measured)


@torch.inference_mode()
def _psnr(model: torch.nn.Module, case: Case, device: torch.device) -> float:
    assert case.photons is not None
    observation = mirrored_observation(np.asarray(case.source) * case.photons, 0, device)
    spectrum = transfer(torch.tensor(case.kernel, device=device)[None, None], observation.counts.shape[2:])
    scene = model(observation, spectrum, None)
    picture = unmirrored(scene, case.truth.shape)[0, 0].cpu().numpy() / case.photons
    inner = np.s_[scores.BORDER : -scores.BORDER, scores.BORDER : -scores.BORDER]
    return scores.decibels(picture.clip(0, 1)[inner], case.truth[inner])
