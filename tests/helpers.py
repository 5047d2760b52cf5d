"""Scenes and scores. The scenes are scikit-image's free photographs, which no weights were trained on."""

import os

import cv2
import numpy as np
from skimage import data

from plgui.develop.development import Development
from plgui.edits.model import Edits
from plgui.edits.store import Store
from plgui.estimate.region import choose_region
from plgui.photo import srgb
from plgui.photo.adjustments import Adjustments
from plgui.photo.reading import read_photo
from plgui.shake import trajectory
from plgui.training.shots import shaken

PATH = np.array([(-7, -6), (-6, -2), (-4, 2), (-1, 4), (2, 4), (5, 3), (7, 4), (8, 6)], np.float32)
MARKUP = "&lt;b&gt;" if os.name == "nt" else "<b>"
"""As much as a file's name can hold."""


def scene(name):
    """Linear RGB."""
    return 0.8 * srgb.decode(getattr(data, name)() / 255).astype(np.float32)


def grey_scene():
    return cv2.resize(data.camera(), (256, 256), interpolation=cv2.INTER_AREA).astype(np.float32) / 255


def captured(sharp, kernel, photons, seed=0):
    return (np.random.default_rng(seed).poisson(photons * shaken(sharp, kernel).clip(0)) / photons).astype(np.float32)


def distance(path, other, place=trajectory.centred):
    """The furthest that either curve strays from the other."""
    first, second = (trajectory.curve(place(points)) for points in (path, other))
    gaps = np.linalg.norm(first[:, None] - second, axis=2)
    return max(gaps.min(0).max(), gaps.min(1).max())


def with_saved_shake(path, shake):
    """As though the user had drawn it, so that no search has to run."""
    photo = read_photo(path)
    Store.of(path, photo).save(Edits(choose_region(photo), shake))
    return path


def shown(path):
    """The upright picture in linear sRGB, with no restoration."""
    photo = read_photo(path)
    return photo.orientation.image(
        Development.of(photo, Adjustments(exposure=0)).linear(photo.interpolated(photo.frame))
    )


def read_png(path):
    """Display values in [0, 1]."""
    pixels = cv2.imdecode(np.fromfile(path, np.uint8), cv2.IMREAD_UNCHANGED)
    assert pixels.dtype == np.uint16
    return cv2.cvtColor(pixels, cv2.COLOR_BGR2RGB if pixels.shape[2] == 3 else cv2.COLOR_BGRA2RGBA) / 65535
