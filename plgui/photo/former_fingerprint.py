"""The fingerprint that edit files of versions 1 to 4 hold for a RAW file. It was of samples that were partly mended.

It is needed only when such a file's photo has been rewritten since, by a rating for example.
"""

from pathlib import Path

import numpy as np
import rawpy

from plgui.photo.censoring import black_floor, restore_shadows
from plgui.photo.defects import isolated_peaks, medians
from plgui.photo.model import fingerprint_of
from plgui.photo.mosaic import repeated
from plgui.photo.noise import measure_noise
from plgui.photo.raw import is_modelled, mosaic_of, open_with
from plgui.photo.raw_colour import LINEAR
from plgui.photo.raw_tags import raw_tags
from plgui.runtime.arrays import Array


def former_fingerprint(path: Path) -> str | None:
    """None for a file that those versions could not open."""
    try:
        with path.open("rb", buffering=0) as file, rawpy.RawPy() as raw:
            profile = raw_tags(file).noise_profile
            open_with(raw, file)
            if not is_modelled(raw):
                return fingerprint_of(raw.postprocess(**LINEAR).astype(np.float32) / 65535)
            indices, tile = mosaic_of(raw)
            samples = np.atleast_3d(raw.raw_image_visible)[..., : raw.num_colors].astype(np.float32)
            blacks = np.array(raw.black_level_per_channel, np.float32)[: raw.num_colors if tile is None else 4]
            span, linear = (
                top - blacks.max() for top in (raw.white_level, min(raw.camera_white_level_per_channel or [0]))
            )
    except OSError, rawpy.LibRawError:
        return None
    samples -= blacks if indices is None else repeated(blacks[indices], samples.shape[:2])[..., None]
    samples /= span
    if samples.shape[2] == 1:
        clip = min(_clip_level(samples[..., 0], tile), float(linear / span) if linear > span / 2 else 1.0)
        plane, floor, period = samples[..., 0], black_floor(samples), 1 if tile is None else len(tile)
        noise, expected = (
            measure_noise(samples, tile, clip, floor=floor, profile=profile, digits=17),
            medians(plane, period),
        )
        peaks = isolated_peaks(plane, expected, noise)
        plane[peaks] -= plane[peaks] - expected[peaks]
        if floor > -np.inf:
            restore_shadows(plane, period, floor, 1 / noise.photons, noise.read / noise.photons**2)
    return fingerprint_of(samples)


def _clip_level(samples: Array, tile: Array | None) -> float:
    levels, step = [1.0], 2 if tile is not None and len(tile) == 2 else 1
    for values in (samples[row::step, column::step] for row, column in np.ndindex(step, step)):
        if len(bright := values[values > 0.5]) > 15:
            top = np.partition(bright, -15)[-15]
            pile = bright[bright > 0.985 * top]
            if 4 * len(pile) > 3 * np.count_nonzero(bright > 0.97 * top) + 15:
                levels.append(float(np.median(pile)))
    return min(levels)
