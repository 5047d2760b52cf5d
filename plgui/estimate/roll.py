"""A turn about three axes: one path with an angle at each key point, fitted to several regions at once.

A *pose* is a key point's x and y, and how far its angle moves the frame's corners. All are in pixels of the patch.
"""

from collections.abc import Collection, Generator, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import torch
from torch import Tensor

from plgui.estimate.initial import proposer
from plgui.estimate.initial.estimates import correct_kernel, propose_kernels
from plgui.estimate.initial.starts import SHARP_ODDS
from plgui.estimate.level import ROOM_TO_GROW, PathCandidate
from plgui.estimate.objective import QuadraticModel, quadratic_model
from plgui.estimate.patch import Patch
from plgui.estimate.region import resized
from plgui.estimate.steps import step_key_points
from plgui.photo.model import Photo
from plgui.photo.orientation import Box
from plgui.runtime.arrays import Array
from plgui.runtime.parallel import paced, side_by_side
from plgui.shake import trajectory
from plgui.shake.decoders import exact_kernels
from plgui.shake.lens import Lens, view
from plgui.shake.model import ESTIMATE_UNCERTAINTY, STEADY, Shake
from plgui.shake.renderer import kernel_size, reduced_thickness
from plgui.shake.tracing import traced_across

SIDES = 144, 224
"""The least and the most of a region's side, in pixels of the patch."""
KEY_POINTS, FINAL_KEY_POINTS = 12, 16
TRIES = 12, 80
"""Starts for the tracing: at the first look, and in earnest."""
PROPOSER_ROUNDS, CORRECTOR_ROUNDS, STEPS, FINAL_STEPS = 3, 3, 4, 5
PROXIMAL_WEIGHT, FINAL_PROXIMAL_WEIGHT = 0.2, 0.05
TELLING_ODDS, SHAKEN_ODDS = 0.5, 1.9
"""The proposer's log odds at which a region counts, and at which the regions outweigh a verdict of no shake."""
UNCERTAINTY = 0.25
SEED = 700
FEWEST_REGIONS = 3
BETTER_FIT = 0.98
"""A roll is looked into if it brings the paths this much closer to the regions' first estimates."""
BETTER_LENS = 0.9
"""Likewise for any lens but the first, and the corrector's estimates. Chance alone gives about 0.97."""
LEAST_SWEEP = 2.0
"""In sensor pixels at the frame's corners. Less is not worth the time that it takes to restore."""
ROOM = 1.2
"""A roll may lengthen the path by this factor somewhere in the frame."""


@dataclass(frozen=True, eq=False)
class Regions:
    patches: list[Patch]
    offsets: list[complex]
    """From the frame's middle, in sensor pixels."""
    radius: float
    """Half the frame's diagonal."""
    lens: Lens | None = None

    @classmethod
    def of(cls, photo: Photo, boxes: Sequence[Box], scale: int, device: torch.device, lens: Lens | None) -> Regions:
        sides = (int(np.clip(min(box[2:]) // scale, *SIDES)) for box in boxes)
        squares = [resized(photo, box, side * scale) for box, side in zip(boxes, sides, strict=True)]
        patches = side_by_side(partial(Patch.of, photo, scale=scale, device=device), squares)
        return cls(patches, [square.middle - photo.frame.middle for square in squares], abs(photo.frame.middle), lens)

    @property
    def scale(self) -> int:
        return self.patches[0].scale

    @property
    def work(self) -> int:
        """About how many times a search pauses."""
        return (STEPS + 4) * len(self.patches)

    @property
    def views(self) -> Array:
        """(regions, 3, 2): from poses to each region's path."""
        return np.array([view(each, self.lens) / [[1], [1], [self.radius]] for each in self.offsets], np.float32)

    def only(self, indices: Collection[int]) -> Regions:
        return replace(self, patches=[self.patches[i] for i in indices], offsets=[self.offsets[i] for i in indices])

    def shake(self, poses: Array, thickness: float) -> Shake:
        angles = np.degrees(self.scale * poses[:, 2] / self.radius)
        return Shake.along(self.scale * poses[:, :2], angles, thickness, self.lens)

    def sweep(self, poses: Array) -> float:
        """About how far the path at the frame's corners is from that in its middle, in sensor pixels."""
        growth = self.lens.growth(self.radius) / 2**0.5 if self.lens else 0
        return float(self.scale * 12**0.5 * np.linalg.norm(trajectory.curve(poses).std(0) * (growth, growth, 1)))

    def poses(self, key_points: Array, angles: Array) -> Array:
        return np.column_stack([key_points, np.radians(angles) * self.radius]).astype(np.float32) / self.scale

    def quadratic_model(self, kernels: Tensor, seed: int) -> Generator[None, None, QuadraticModel]:
        """One kernel for each region."""
        parts = yield from paced(
            lambda i: quadratic_model(self.patches[i], kernels[i, None], seed), range(len(kernels))
        )
        return QuadraticModel.batch(parts)

    def step(
        self, candidate: PathCandidate, thickness: float, seed: int
    ) -> Generator[None, None, tuple[PathCandidate, Array]]:
        """Better poses, and SURE of the given ones in each region."""
        device = self.patches[0].counts.device
        poses, start, views = (
            torch.tensor(array, device=device) for array in (candidate.path, candidate.start, self.views)
        )
        line = reduced_thickness(thickness, self.scale)
        decoder = partial(exact_kernels, thickness=line)
        size = max(kernel_size(path, line) for path in candidate.path @ self.views)
        quadratic = yield from self.quadratic_model(decoder(poses @ views, size + ROOM_TO_GROW), seed)
        improved = step_key_points(
            poses, quadratic, decoder, start, candidate.proximal_weight, 1, candidate.pinned, views
        )
        return replace(candidate, path=improved.cpu().numpy()), quadratic.sure.cpu().numpy()


def fit_roll(
    regions: Regions, uniform: Shake, lenses: Sequence[Lens | None]
) -> Generator[Shake | None, None, Shake | None]:
    """An uneven shake through one of the `lenses`, if the regions suggest one. The `uniform` one may be no shake."""
    blob = proposer.blob(regions.patches[0].counts.device)
    rounds = [propose_kernels(patch, blob, PROPOSER_ROUNDS) for patch in regions.patches]
    odds = np.quantile(side_by_side(lambda region: next(region)[1], rounds), 0.6)
    if odds < (SHAKEN_ODDS if uniform is STEADY else SHARP_ODDS):
        return None
    lasts = yield from paced(lambda region: [*region][-1], rounds)
    # Blank sky and blown highlights look sharp.
    telling = {index: estimate for index, (estimate, odds) in enumerate(lasts) if odds > TELLING_ODDS}
    if len(telling) < max(FEWEST_REGIONS, len(rounds) / 3):
        return None
    regions, drawn = regions.only(telling), list(telling.values())
    # The first estimates are too hazy to tell more than a long lens from a wide one.
    models = [
        replace(regions, lens=None).views[:, :2],
        *_through(regions, [*dict.fromkeys([lenses[0], lenses[len(lenses) // 2]])]),
    ]
    even, *uneven = _misses(drawn, models)
    if min(uneven) > BETTER_FIT * even:
        return None
    return (yield from _fitted(regions, drawn, uniform.thickness, lenses))


def _fitted(
    regions: Regions, drawn: list[Tensor], thickness: float, lenses: Sequence[Lens | None]
) -> Generator[Shake | None, None, Shake | None]:
    """From the proposer's estimates to a shake, if it is uneven enough to be worth restoring."""
    pairs = list(zip(regions.patches, drawn, strict=True))
    drawn = yield from paced(lambda pair: [*correct_kernel(*pair, CORRECTOR_ROUNDS)][-1], pairs)
    first, *others = _misses(drawn, _through(regions, lenses)) if len(lenses) > 1 else [0.0]
    regions = replace(regions, lens=lenses[int(np.argmin([BETTER_LENS * first, *others]))])
    poses, _ = _traced(drawn, regions.views, TRIES[1])
    if regions.sweep(poses) < LEAST_SWEEP:
        return None
    # Behind a tone curve, steps down SURE would only shorten the path.
    processed = regions.patches[0].processed
    forwards, sures = yield from regions.step(PathCandidate(poses, poses, PROXIMAL_WEIGHT), thickness, seed=SEED)
    half_turn, turned_sures = yield from regions.step(
        PathCandidate(-poses, -poses, PROXIMAL_WEIGHT), thickness, seed=SEED
    )
    candidate = half_turn if turned_sures.sum() < sures.sum() else forwards
    if not processed:
        candidate = yield from _descent(regions, candidate, thickness, STEPS)
    poses = candidate.start if processed else candidate.path
    if regions.sweep(poses) < LEAST_SWEEP:
        return None
    return replace(regions.shake(poses, thickness), uncertainty=ESTIMATE_UNCERTAINTY if processed else UNCERTAINTY)


def polish_roll(regions: Regions, shake: Shake) -> Generator[Shake | None, None, Shake]:
    """A shake from `fit_roll`, with more key points and improved at a finer scale."""
    assert shake.key_points is not None and shake.angles is not None
    poses = trajectory.resampled(regions.poses(shake.key_points, shake.angles), FINAL_KEY_POINTS)
    candidate = yield from _descent(
        regions, PathCandidate(poses, poses, FINAL_PROXIMAL_WEIGHT), shake.thickness, FINAL_STEPS
    )
    return replace(regions.shake(candidate.path, shake.thickness), uncertainty=shake.uncertainty)


def refine_roll(regions: Regions, start: Shake, pinned: frozenset[int]) -> Generator[Shake | None, None, Shake]:
    """A user's shake with roll, improved."""
    assert start.key_points is not None and start.angles is not None
    poses = regions.poses(start.key_points, start.angles)
    candidate = yield from _descent(
        regions, PathCandidate(poses, poses, PROXIMAL_WEIGHT, pinned), start.thickness, FINAL_STEPS
    )
    return replace(regions.shake(candidate.path, start.thickness), uncertainty=start.uncertainty)


def _descent(
    regions: Regions, candidate: PathCandidate, thickness: float, steps: int
) -> Generator[Shake | None, None, PathCandidate]:
    for seed in reversed(range(SEED, SEED + steps)):
        candidate, _ = yield from regions.step(candidate, thickness, seed)
        yield regions.shake(candidate.path, thickness)
    return candidate


def _through(regions: Regions, lenses: Sequence[Lens | None]) -> list[Array]:
    return [replace(regions, lens=lens).views for lens in lenses]


def _misses(drawn: Sequence[Tensor], models: Sequence[Array]) -> list[float]:
    """For each set of views, the typical squared distance of the estimates from the path that fits best."""
    fits = side_by_side(partial(_traced, drawn, tries=TRIES[0]), models)
    return [float(np.exp(np.log(misses).mean())) for _, misses in fits]


def _traced(drawn: Sequence[Tensor], views: Array, tries: int) -> tuple[Array, Array]:
    return traced_across(
        [estimate[0].cpu().numpy() for estimate in drawn], views, KEY_POINTS, True, tries, side_by_side
    )
