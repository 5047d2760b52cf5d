import errno
import os
import platform
import subprocess
import sys

import numpy as np
import pytest
import torch
from helpers import read_png, scene
from PIL import Image

import plgui
from plgui.benchmarks.scores import psnr
from plgui.cli import main
from plgui.photo import srgb


def deblur(*words):
    return main(["deblur", *map(str, words)])


@pytest.fixture
def bitmap(tmp_path):
    Image.fromarray((255 * srgb.encode(scene("chelsea")[:64, :96] / 4)).astype(np.uint8)).save(tmp_path / "photo.png")
    return tmp_path / "photo.png"


def test_a_raw_file_comes_out_sharper_than_denoising_leaves_it(tmp_path, shot, capsys):
    np.save(tmp_path / "k.npy", shot.kernel)
    original, scores = shot.path.read_bytes(), {}
    for name, flags in {"blind": [], "known": ["--kernel", tmp_path / "k.npy"], "none": ["--denoise-only"]}.items():
        assert deblur(shot.path, "-o", tmp_path / f"{name}.png", "--exposure", 0, *flags) == 0
        scores[name] = psnr(read_png(tmp_path / f"{name}.png"), srgb.encode(shot.scene))
    assert scores["blind"] > max(scores["none"] + 3, scores["known"] - 1)
    assert "Shake found" in capsys.readouterr().err
    assert shot.path.read_bytes() == original
    assert Image.open(tmp_path / "blind.png").info["icc_profile"]


def test_a_bitmap_keeps_its_brightness_and_exposure_is_in_stops(tmp_path, bitmap):
    light = srgb.decode(np.asarray(Image.open(bitmap)) / 255).mean()
    for flags, gain in (([], 1), (["--exposure", 1], 2), (["--exposure", -2], 0.25)):
        assert deblur(bitmap, "-o", tmp_path / "out.png", "--denoise-only", "--overwrite", *flags) == 0
        assert srgb.decode(read_png(tmp_path / "out.png")).mean() == pytest.approx(gain * light, rel=0.02)


def test_transparency_is_kept(tmp_path, bitmap):
    image = Image.open(bitmap)
    image.putalpha(Image.linear_gradient("L").resize(image.size))
    image.save(bitmap)
    assert deblur(bitmap, "-o", tmp_path / "out.png", "--denoise-only") == 0
    np.testing.assert_allclose(read_png(tmp_path / "out.png")[..., 3], np.asarray(image)[..., 3] / 255, atol=1e-4)


def test_an_existing_file_is_replaced_only_on_request(tmp_path, bitmap, capsys):
    (tmp_path / "out.png").write_text("precious")
    assert deblur(bitmap, "-o", tmp_path / "out.png", "--denoise-only") == 1
    assert "--overwrite" in capsys.readouterr().err
    assert (tmp_path / "out.png").read_text() == "precious"
    assert deblur(bitmap, "-o", tmp_path / "out.png", "--denoise-only", "--overwrite") == 0
    assert read_png(tmp_path / "out.png").shape == (64, 96, 3)


def test_the_source_is_never_replaced_under_any_name(tmp_path, bitmap, capsys):
    original = bitmap.read_bytes()
    (tmp_path / "link.png").symlink_to(bitmap)
    for source, target in ((bitmap, bitmap), (bitmap, tmp_path / "link.png"), (tmp_path / "link.png", bitmap)):
        assert deblur(source, "-o", target, "--overwrite") == 1
        assert "original photo" in capsys.readouterr().err
    assert bitmap.read_bytes() == original


def test_a_full_disk_harms_nothing(tmp_path, bitmap, monkeypatch, capsys):
    def full(_):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    (tmp_path / "out.png").write_text("precious")
    monkeypatch.setattr(os, "fsync", full)
    assert deblur(bitmap, "-o", tmp_path / "out.png", "--denoise-only", "--overwrite") == 1
    assert "No space left" in capsys.readouterr().err
    assert (tmp_path / "out.png").read_text() == "precious"
    assert sorted(path.name for path in tmp_path.iterdir()) == ["out.png", "photo.png"]


def test_each_refusal_is_one_line_that_names_the_cause(tmp_path, bitmap, shot, capfd):
    out = tmp_path / "out.png"
    cut_off = tmp_path / ("cut\u2028off.dng" if os.name == "nt" else "cut\noff.dng")
    cut_off.write_bytes(shot.path.read_bytes()[:100_000])
    np.save(tmp_path / "code.npy", np.array([[print]]), allow_pickle=True)
    refusals = [
        ((cut_off, "-o", out), "cut off"),
        ((bitmap, "-o", tmp_path / "nowhere" / "out.png"), "folder does not exist"),
        ((bitmap, "-o", tmp_path / "out.bmp"), "must end in .png"),
        ((bitmap, "-o", out, "--kernel", tmp_path / "code.npy"), "code.npy"),
        ((bitmap, "-o", out, "--kernel", shot.path), "not a whole .npy"),
        ((bitmap, "-o", out, "--edits", bitmap), "damaged"),
        ((bitmap, "-o", out, "--save-kernel", out), "different names"),
        ((bitmap, "-o", out, "--save-kernel", bitmap, "--overwrite"), "original photo"),
        ((bitmap, "-o", out, "--noise-reduction", 9), "from 0.5 to 2"),
        ((bitmap, "-o", out, "--photons", 0), "photons"),
    ]
    if not torch.cuda.is_available():
        refusals.append(((bitmap, "-o", out, "--device", "cuda"), "CUDA cannot be used"))
    for words, cause in refusals:
        assert deblur(*words) == 1
        (line,) = capfd.readouterr().err.splitlines()
        assert cause in line
    assert not out.exists()


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [("plgui.cli", "numpy"), ("plgui.gui.app", "torch"), ("plgui.api", "PySide6 rawpy imagecodecs isal")],
)
def test_nothing_heavy_loads_before_it_is_needed(module, unwanted):
    program = f"import sys, {module}; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", program], check=True, capture_output=True, text=True).stdout
    assert not set(unwanted.split()) & set(loaded.split())


def test_version_names_the_release_the_libraries_and_the_device(capsys):
    assert main(["--version", "--device", "cpu"]) == 0
    first, *lines = capsys.readouterr().out.splitlines()
    assert first == f"plgui {plgui.__version__}"
    assert {f"torch {torch.__version__}", f"numpy {np.__version__}", "Device: CPU"} <= set(lines)


@pytest.mark.parametrize("writable", [True, False])
def test_an_unexpected_error_is_one_line_that_names_its_log(tmp_path, bitmap, monkeypatch, capsys, writable):
    monkeypatch.setenv("PLGUI_DATA", str(folder := tmp_path / "data" if writable else bitmap))
    monkeypatch.setattr("plgui.restore.frame.restored_tile", lambda *_, **__: 1 / 0)
    assert deblur(bitmap, "-o", tmp_path / "out.png", "--denoise-only") == 1
    (line,) = capsys.readouterr().err.splitlines()
    assert "ZeroDivisionError" in line and str(folder / "plgui.log") in line
    if writable:
        assert "restore_frame" in (folder / "plgui.log").read_text("utf-8")
    else:
        assert "could not be written" in line


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="for glibc's allocator")
def test_the_program_restarts_once_with_its_arguments_and_never_over_a_users_settings():
    script = "print('start', flush=True); from plgui.cli import program; program()"
    bare = {name: value for name, value in os.environ.items() if name not in {"GLIBC_TUNABLES", "PLGUI_RESTARTED"}}
    for given, starts in (({}, 2), ({"GLIBC_TUNABLES": "glibc.malloc.mxfast=0"}, 1)):
        printed = subprocess.check_output(
            [sys.executable, "-c", script, "train", "--help"], env=bare | given, text=True
        )
        assert printed.splitlines().count("start") == starts and "usage: plgui train" in printed
