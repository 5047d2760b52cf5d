"""A shaken page, whose kernel comes from the sparsity of its ink."""

import cv2
import numpy as np
import pytest
import torch
from helpers import PATH, captured, distance, grey_scene

import plgui
from plgui.benchmarks.scores import psnr
from plgui.estimate import search
from plgui.estimate.initial import ink
from plgui.estimate.progress import Finding, Stage
from plgui.photo.reading import photo_of_array
from plgui.shake.model import STEADY, Shake
from plgui.shake.renderer import kernel_of

WORDS = ["Platform", "seven", "for", "the", "night", "train", "Zürich", "quay", "OPEN", "from", "6", "until", "23"]


def page():
    rng, paper = np.random.default_rng(0), np.full((341, 341), 220, np.uint8)
    for row in range(20, 341, 27):
        cv2.putText(paper, " ".join(rng.choice(WORDS, 14)), (int(rng.integers(-20, 20)), row), 0, 0.7, 15)
    return cv2.resize(np.float32(paper / 255), (512, 512), interpolation=cv2.INTER_CUBIC).clip(0, 1)


def shake_in(picture, scale=1, device="cpu"):
    steps = ink.shake_from_ink(ink.ink_of(torch.tensor(picture, device=device)), scale)
    with pytest.raises(StopIteration) as stop:
        while True:
            next(steps)
    return stop.value.value


@pytest.mark.parametrize("scale", [1, 2])
def test_the_kernel_is_read_from_print_the_right_way_round_and_in_sensor_pixels(device, scale):
    found = shake_in(captured(page(), kernel_of(3 * PATH), 5000), scale, device).kernel
    true = kernel_of(3 * scale * PATH, 0.8 * scale)
    assert found.sum() == pytest.approx(1)
    assert cv2.filter2D(np.pad(found, 20), -1, true).max() > 0.85 * np.linalg.norm(found) * np.linalg.norm(true)


@pytest.mark.parametrize("width", [3, 7, 13])
def test_a_misfocused_page_gives_no_path(width):
    disc = np.float32(cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (width, width)))
    assert shake_in(captured(page(), disc / disc.sum(), 5000)) is None


@pytest.mark.parametrize("picture", [grey_scene(), np.ones((256, 256)), np.zeros((256, 256)), page()[:100]])
def test_a_scene_a_blank_and_a_scrap_are_not_pages(picture):
    assert ink.ink_of(torch.tensor(picture).float()) is None


def test_a_page_is_rescued_even_if_the_networks_draw_nothing(monkeypatch):
    monkeypatch.setattr(search._Search, "_attempt", lambda *_: iter(()))
    monkeypatch.setattr(search, "choose_roll_regions", lambda _: ())
    shot = captured(page(), kernel_of(3 * PATH), 5000)
    result = plgui.deblur(shot, 5000)
    assert result.verdict.finding is Finding.SHAKE
    assert psnr(result.image, page()) > psnr(shot, page()) + 3


def test_light_marks_on_a_dark_ground_are_tried_when_the_networks_path_is_no_good(monkeypatch):
    def wrong(work, _):
        yield from work._judged(Shake.along(-2 * PATH), Stage.SEARCH, 0)

    monkeypatch.setattr(search._Search, "_attempt", wrong)
    monkeypatch.setattr(search, "choose_roll_regions", lambda _: ())
    rng, night = np.random.default_rng(0), np.full((320, 320), 0.05, np.float32)
    for x, y, radius in rng.integers((0, 0, 2), (320, 320, 14), (70, 3)).tolist():
        cv2.circle(night, (x, y), radius, rng.uniform(0.2, 0.8), -1)
    photo = photo_of_array(captured(night, kernel_of(3 * PATH), 5000), 5000)
    *_, last = search.search(photo, photo.frame, torch.device("cpu"))
    assert last.verdict.finding is Finding.SHAKE
    assert distance(last.shake.key_points, 3 * PATH) < distance(last.shake.key_points, -3 * PATH) / 2


def test_a_steady_page_gets_no_shake():
    soft = cv2.GaussianBlur(page()[:256, :256], (0, 0), 1)
    assert plgui.deblur(captured(soft, STEADY.kernel, 5000), 5000).kernel.tolist() == [[1]]
