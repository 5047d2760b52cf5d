"""Steady scenes that invite a false shake: print, drawings, screens, tiles, gravel, rain, trails and misfocus.

Each function takes and returns a square (size, size, colours) scene in linear light.
"""

import cv2
import numpy as np

from plgui.runtime.arrays import Array
from plgui.shake.renderer import kernel_of
from plgui.training.scenes import LETTERS, log_uniform
from plgui.training.shots import shaken

FONTS = cv2.FONT_HERSHEY_SIMPLEX, cv2.FONT_HERSHEY_DUPLEX, cv2.FONT_HERSHEY_COMPLEX, cv2.FONT_HERSHEY_PLAIN


def page(rng: np.random.Generator, scene: Array) -> Array:
    size, height = len(scene), log_uniform(rng, 5, 30)
    cover, font = np.zeros((2 * size, 2 * size), np.uint8), int(rng.choice(FONTS))
    letters, left = (
        LETTERS if rng.random() < 0.4 else [*LETTERS[:26], *"     eeaatto"],
        int(rng.integers(-20, size // 2)),
    )
    for row in np.arange(height, size + height, height * rng.uniform(1.2, 2.6)):
        line = "".join(rng.choice(letters, int(3 * size / height)))
        cv2.putText(cover, line, (left, int(2 * row)), font, height / 11, [255], 1 + int(height / 9))
    return _inked(rng, scene, cover)


def drawing(rng: np.random.Generator, scene: Array) -> Array:
    """Outlines, bars, wires and fans of lines."""
    side = 2 * len(scene)
    cover = np.zeros((side, side), np.uint8)
    for _ in range(int(log_uniform(rng, 3, 40))):
        (start, end), width = rng.integers(-side // 4, 5 * side // 4, (2, 2)), int(log_uniform(rng, 1, 14))
        kind, filled = rng.integers(4), -1 if rng.random() < 0.3 else width
        if kind == 0:
            cv2.circle(cover, start.tolist(), int(rng.integers(side // 3)), [255], filled)
        elif kind == 1:
            cv2.rectangle(cover, start.tolist(), end.tolist(), [int(rng.choice([0, 128, 255]))], filled)
        else:
            steps = rng.normal(0, 14, 2) + rng.normal(0, 3, (2, 2))
            for line in range(1 if kind == 2 else rng.integers(2, 12)):
                first, last = (np.array([start, end]) + line * steps).astype(int).tolist()
                cv2.line(cover, first, last, [255], width)
    return _inked(rng, scene, cover)


def poster(rng: np.random.Generator, scene: Array) -> Array:
    """Print or a drawing in flat, pure colours, which come near to white or reach it without being any brighter."""
    grey = (page if rng.random() < 0.65 else drawing)(rng, scene[..., :1].clip(max=1))
    choices = np.array([np.zeros(6), rng.random(6), rng.uniform(0.85, 1, 6), np.ones(6)], np.float32)
    dark, light = choices[rng.integers(4, size=6), np.arange(6)].reshape(2, 3)[:, : scene.shape[2]]
    return np.asarray(dark + (light - dark) * (grey - grey.min()) / max(float(np.ptp(grey)), 0.05), np.float32)


def branches(rng: np.random.Generator, scene: Array) -> Array:
    """Thin dark lines against a sky that may be brighter than white."""
    side = 2 * len(scene)
    cover = np.zeros((side, side), np.uint8)
    for _ in range(int(log_uniform(rng, 8, 150))):
        headings = rng.uniform(0, 2 * np.pi) + rng.normal(0, 0.35, 8).cumsum()
        steps = log_uniform(rng, 4, side / 10) * np.column_stack([np.cos(headings), np.sin(headings)])
        twig = (rng.uniform(0, side, 2) + steps.cumsum(0)).astype(np.int32)
        cv2.polylines(cover, [twig], False, [255], int(log_uniform(rng, 1, 9)))
    alpha = cv2.resize(cover, scene.shape[:2], interpolation=cv2.INTER_AREA)[..., None] / np.float32(255)
    sky = np.float32(log_uniform(rng, 0.5, 2.5)) + np.float32(0.2 * rng.random()) * scene
    return np.asarray(sky + alpha * (scene * log_uniform(rng, 0.05, 0.5) - sky), np.float32)


def screen(rng: np.random.Generator, scene: Array) -> Array:
    """A halftone, a weave or a grille."""
    turn, period = np.exp(1j * rng.choice([0, np.pi / 4, rng.uniform(0, np.pi)])), log_uniform(rng, 3, 16)
    rows, columns = np.indices((2 * len(scene),) * 2, np.float32)
    phase = (columns + 1j * rows) * np.complex64(turn * np.pi / period)
    waves = 0.5 + (np.sin(phase.real) + np.sin(phase.imag if rng.random() < 0.75 else phase.real)) / 4
    cover = 255 * (cv2.resize(scene.mean(2), waves.shape) ** 0.5 < waves).astype(np.uint8)
    return _inked(rng, scene, cover) * (1 if rng.random() < 0.6 else 0.3 + scene)


def tiles(rng: np.random.Generator, scene: Array) -> Array:
    """Or bricks, windows or a colour chart. Each side of a tile looks like the streak of a point."""
    size, colours = scene.shape[1:]
    period = size * log_uniform(rng, 0.04, 0.4) * np.exp(rng.normal(0, rng.choice([0, 0.3]), 2))
    turn = np.exp(1j * rng.choice([rng.normal(0, 0.03), rng.uniform(0, np.pi)], p=[0.75, 0.25]))
    rows, columns = np.indices((size, size), np.float32)
    places = (columns + 1j * rows + size * complex(*rng.random(2))) * np.complex64(turn)
    down = places.imag / period[0]
    across = places.real / period[1] + rng.choice([0, 0, 0.5]) * np.floor(down)
    inward = np.minimum(
        *((0.5 - np.abs(along % 1 - 0.5)) * side for along, side in zip((down, across), period, strict=True))
    )
    alpha = (inward - log_uniform(rng, 0.01, 0.2) * period.min()).clip(0, 1).astype(np.float32)[..., None]
    glazes = np.exp(
        rng.normal(0, rng.uniform(0, 1), (16, 16, 1)) + rng.normal(0, rng.uniform(0, 0.6), (16, 16, colours))
    )
    faces = log_uniform(rng, 0.03, 0.4) * glazes[np.floor(down).astype(int) % 16, np.floor(across).astype(int) % 16]
    wall = alpha * faces.clip(max=1) + (1 - alpha) * log_uniform(rng, 0.005, 0.9)
    wall = wall * (1 + rng.random() ** 3 * (scene / scene.mean() - 1))
    return np.atleast_3d(cv2.GaussianBlur(wall.astype(np.float32), (0, 0), log_uniform(rng, 0.4, 2)))


def crisp(rng: np.random.Generator, scene: Array) -> Array:
    """Sharp to the last pixel, as a reduced photograph is. Its streaks are as thin as a steady photo's lines."""
    values = np.sqrt(scene)
    fine = values - np.atleast_3d(cv2.GaussianBlur(values, (0, 0), rng.uniform(0.6, 1.2)))
    return np.asarray(np.square((values + rng.uniform(0.2, 1.5) * fine).clip(0.02)), np.float32)


def gravel(rng: np.random.Generator, scene: Array) -> Array:
    """Or sand, plaster or asphalt. It is as rough as noise, but has little colour and is in proportion to the light."""
    size, fineness = len(scene), log_uniform(rng, 0.3, 1.3)
    grains = [
        cv2.GaussianBlur(rng.standard_normal((size, size), np.float32), (0, 0), fineness * s) for s in (1, 2.5, 6)
    ]
    relief = np.sum([each / each.std() * rng.uniform(0.15, 0.7) ** octave for octave, each in enumerate(grains)], 0)
    relief = relief - rng.uniform(0, 0.6) * np.roll(relief, rng.integers(-1, 2, 2).tolist(), (0, 1))
    unevenness = cv2.resize(rng.normal(0, rng.uniform(0, 0.3), (3, 3)), (size, size), interpolation=cv2.INTER_CUBIC)
    depth = log_uniform(rng, 0.04, 0.7) * np.exp(unevenness) * (1 - (rng.random() < 0.5) * subject_mask(rng, size))
    tint = np.exp(rng.normal(0, 0.08, scene.shape[2]))
    ground = scene + rng.random() ** 0.3 * (scene.mean((0, 1)) - scene)
    return np.asarray(ground * np.exp((depth * relief / relief.std())[..., None] * tint), np.float32)


def rain(rng: np.random.Generator, scene: Array) -> Array:
    """Or snow, or sparks: alike streaks in front of a steady scene."""
    drops = np.zeros(scene.shape[:2], np.float32)
    count, length = int(drops.size * log_uniform(rng, 2e-4, 6e-3)) + 1, log_uniform(rng, 8, 60)
    drops[tuple(rng.integers(len(scene), size=(2, count)))] = rng.exponential(
        length * log_uniform(rng, 0.03, 0.4), count
    )
    streaks = shaken(drops, kernel_of(straight_path(rng, length), rng.uniform(0.4, 1)))
    return np.asarray(scene * rng.uniform(0.2, 1) + streaks[..., None], np.float32)


def trails(rng: np.random.Generator, scene: Array) -> Array:
    """Of stars or traffic: arcs about one pole."""
    size = len(scene)
    sky, pole = np.zeros((size, size), np.uint8), (size * (0.5 + rng.normal(0, 1.5, 2))).astype(int)
    sweep = log_uniform(rng, 3, 40)
    for x, y in rng.uniform(-0.3, 1.3, (int(log_uniform(rng, 30, 500)), 2)) * size - pole:
        radius, angle, light = int(np.hypot(x, y)), np.degrees(np.arctan2(y, x)), log_uniform(rng, 8, 255)
        cv2.ellipse(sky, pole.tolist(), (radius, radius), angle, 0, sweep, [light], 1, cv2.LINE_AA)
    lines = cv2.GaussianBlur(sky / np.float32(128), (0, 0), rng.uniform(0.5, 1.6))[..., None]
    return np.asarray(lines + scene * log_uniform(rng, 0.01, 0.2) + log_uniform(rng, 0.003, 0.05), np.float32)


def shallow_focus(rng: np.random.Generator, scene: Array) -> Array:
    """Part or all of it is out of focus, and its glints may become discs."""
    radius = log_uniform(rng, 1.2, 14)
    distance = np.hypot(*np.mgrid[-15:16, -15:16].astype(np.float32))
    disc = (radius + 0.5 - distance).clip(0, 1) if rng.random() < 0.7 else np.exp(-2 * (distance / radius) ** 2)
    glints = 1 + rng.choice([0, 0, 6]) * (scene > np.quantile(scene[::3, ::3], 0.995))
    soft = np.atleast_3d(shaken((scene * glints).astype(np.float32), disc / disc.sum()))
    sharp = cv2.GaussianBlur(subject_mask(rng, len(scene)), (0, 0), log_uniform(rng, 1, 20))[..., None]
    return np.asarray(soft + (rng.random() < 0.55) * sharp * (scene - soft), np.float32)


def subject_mask(rng: np.random.Generator, size: int) -> Array:
    cover = np.zeros((size, size), np.uint8)
    for _ in range(rng.integers(1, 3)):
        outline = rng.integers(size, size=2).tolist(), rng.integers(size // 8, size, 2).tolist(), rng.uniform(0, 180)
        cv2.ellipse(cover, outline, [255], -1, cv2.LINE_AA)
    return cover / np.float32(255)


def straight_path(rng: np.random.Generator, length: float) -> Array:
    angle = rng.choice([0, np.pi / 2, rng.uniform(0, np.pi)], p=[0.25, 0.25, 0.5]) + rng.normal(0, 0.04)
    return np.outer(np.linspace(-length / 2, length / 2, 8), (np.cos(angle), np.sin(angle))).astype(np.float32)


def _inked(rng: np.random.Generator, scene: Array, cover: Array) -> Array:
    """`cover` is 8-bit, at twice the scene's size."""
    alpha = cv2.resize(cover, scene.shape[:2], interpolation=cv2.INTER_AREA)[..., None] / np.float32(255)
    tints = np.exp(rng.normal(0, rng.choice([0, 0.15]), (2, scene.shape[2])))
    paper, ink = (tints * [[rng.choice([1, rng.uniform(0.6, 1)])], [rng.uniform(0, 0.4)]])[:: rng.choice([1, 1, 1, -1])]
    ground = paper if rng.random() < 0.75 else scene ** (1 / 2.2)
    return np.asarray((ground + alpha * (ink - ground)) ** 2.2, np.float32)
