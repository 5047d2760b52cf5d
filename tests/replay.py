"""Many tests of the window and the manual search the same photo, which is mostly the same passes of the solver."""

import hashlib
import os
from functools import cache

import numpy as np
import torch


def replaying(forward, folder):
    """The solver's `forward`, run once for each set of weights and inputs. The test's processes share the folder."""

    def replay(solver, observation, transfer, uncertainty):
        if torch.is_grad_enabled() or not transfer.is_cpu:
            return forward(solver, observation, transfer, uncertainty)
        path = folder / f"{digest_of_weights(solver)}-{digest([*observation.tensors, transfer, uncertainty])}.npy"
        if path.exists():
            return torch.from_numpy(np.load(path))
        scene = forward(solver, observation, transfer, uncertainty)
        np.save(unfinished := folder / f"{os.urandom(8).hex()}.npy", scene.numpy())
        unfinished.replace(path)
        return scene

    return replay


@cache
def digest_of_weights(solver):
    return digest(solver.state_dict().values())


def digest(tensors):
    state = hashlib.blake2b(digest_size=16)
    for tensor in tensors:
        state.update(repr(tensor.shape).encode() + tensor.numpy(force=True).tobytes())
    return state.hexdigest()
