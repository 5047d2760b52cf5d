import json

import numpy as np
import pytest
from helpers import PATH, grey_scene
from PIL import Image
from skimage.metrics import structural_similarity

from plgui.benchmarks import cases, engine, features, scores, timing
from plgui.cli import main
from plgui.estimate.decision import stated_focal_length
from plgui.papers.estimate import published
from plgui.photo.reading import read_photo
from plgui.shake.renderer import kernel_of
from plgui.training.shots import shaken


def test_the_scores_agree_with_their_definitions():
    sharp = grey_scene()
    noisy = (sharp + np.random.default_rng(0).normal(0, 0.02, sharp.shape)).clip(0, 1).astype(np.float32)
    theirs = structural_similarity(noisy, sharp, data_range=1, gaussian_weights=True, use_sample_covariance=False)
    assert scores.ssim(noisy, sharp) == pytest.approx(theirs, abs=1e-4)
    assert scores.paper_psnr(np.roll(noisy, (7, -3), (0, 1)), sharp) == pytest.approx(scores.decibels(noisy, sharp))


def test_quality_prints_a_table_and_writes_figures_and_a_contact_sheet(tmp_path, capsys):
    sharp, kernel = grey_scene(), kernel_of(PATH)
    np.savez(tmp_path / "one.npz", sharp=sharp, blurred=shaken(sharp, kernel), kernel=kernel)
    assert main(["benchmark", "quality", "--captures", str(tmp_path), "--sets", "real-40", "-o", str(tmp_path)]) == 0
    (row,) = json.loads((tmp_path / "quality.json").read_text())["figures"]["real-40"]
    assert f"{row['blind']['psnr']:.2f} {row['blind']['ssim']:.3f}" in capsys.readouterr().out
    assert row["denoised"]["psnr"] + 1 < row["blind"]["psnr"] < row["true kernel"]["psnr"] + 0.2
    assert np.asarray(Image.open(tmp_path / "quality.jpg")).std() > 10
    assert main(["benchmark", "quality", "--sets", "none", "-o", str(tmp_path)]) == 1


def test_a_full_size_shot_states_the_lens_that_blurred_its_corners(tmp_path):
    dots = np.zeros((240, 320, 3), np.float32)
    dots[120, 160] = dots[30, 290] = 20
    file, _ = cases.written(tmp_path, dots, cases.Shot(1e5, 20, lens=20), np.random.default_rng(0))
    photo = read_photo(file)
    assert stated_focal_length(photo) == 20
    middle, corner = (np.count_nonzero(photo.samples[part] > 0.01) for part in (np.s_[80:, :220], np.s_[:80, 220:]))
    assert corner > 1.15 * middle


@pytest.mark.parametrize("what", ["engine", "speed", "features"])
def test_a_timing_runs_through_and_writes_what_it_prints(tmp_path, capsys, monkeypatch, what):
    """On one tiny picture. Only that there are figures is checked, and never how large they are."""
    monkeypatch.delitem(timing.SIZES, "1.6 MP")
    monkeypatch.setitem(timing.SIZES, "24 MP", (96, 64))
    monkeypatch.setattr(features, "SMALL", "24 MP")
    monkeypatch.setattr(features, "BLIND", ["steady"])
    monkeypatch.setattr(features, "SLIDERS", {"rough": {"noise_reduction": 0.5}})
    monkeypatch.setattr(engine, "SMALL_CASES", 1)
    monkeypatch.setattr(engine, "MATRIX_SIDE", 64)
    monkeypatch.setattr(published, "MOST_STEPS", 1)
    assert main(["benchmark", what, "-o", str(tmp_path)]) == 0
    figures, printed = json.loads((tmp_path / f"{what}.json").read_text())["figures"], capsys.readouterr().out
    assert len(figures) >= 5 and all(name in printed and np.isfinite(value) for name, value in figures.items())
