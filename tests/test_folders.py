import json
import os
import signal
import subprocess
import sys
from contextlib import closing

import numpy as np
import pytest
import torch
from helpers import PATH, captured, grey_scene, read_png, scene
from PIL import Image

import plgui
from plgui.cli import main
from plgui.edits.model import Edits
from plgui.edits.store import Store
from plgui.job import Job
from plgui.photo import isolation, srgb
from plgui.photo.adjustments import Adjustments
from plgui.photo.reading import photo_of_array, read_photo
from plgui.restore import fallback, frame, tiles
from plgui.shake.model import STEADY, Shake
from plgui.shake.renderer import kernel_of


def picture(path, shade=1.0):
    path.parent.mkdir(exist_ok=True)
    Image.fromarray((255 * srgb.encode(shade * scene("chelsea")[:48, :64] / 2)).astype(np.uint8)).save(path)
    return path


@pytest.fixture
def run(tmp_path, capsys):
    def deblur(*words):
        status = main(["deblur", *map(str, words), "-o", str(tmp_path / "out"), "--json"])
        out, err = capsys.readouterr()
        files = json.loads(out)["files"]
        return status, [(os.path.basename(each["output"] or ""), each["status"]) for each in files], files, err

    (tmp_path / "out").mkdir()
    return deblur


def test_a_folder_goes_on_past_a_bad_file_and_skips_what_is_done(tmp_path, run):
    card = picture(tmp_path / "my card" / "9.JPG").parent
    picture(card / "11.png")
    for name in ("10.nef", "._9.JPG", "notes.txt"):
        (card / name).write_text("nonsense")
    status, outcomes, files, err = run(card, "--format", "tif")
    assert (status, outcomes) == (1, [("9.tif", "done"), ("", "failed"), ("11.tif", "done")])
    assert "10.nef" in files[1]["error"]
    assert "convert it to DNG" in files[1]["error"]
    assert files[0]["verdict"] in {"Shake found", "No shake", "Unsure"}
    assert set(files[0]["seconds"]) == {"read", "search", "restore"}
    assert err.splitlines()[-1] == "Of 3 photos: 2 done, 1 failed."
    (card / "10.nef").unlink()
    assert run(card, "--format", "tif")[:2] == (0, [("9.tif", "skipped"), ("11.tif", "skipped")])


def test_sources_with_one_stem_never_collide_even_in_separate_runs(tmp_path, run):
    sources = [picture(tmp_path / name, shade) for name, shade in (("a/x.jpg", 1), ("a/x.png", 0.5), ("b/X.jpg", 0.2))]
    (tmp_path / "out" / "x.png").write_text("precious")
    assert run(*sources[:2], "--denoise-only")[1] == [("x (2).png", "done"), ("x (3).png", "done")]
    assert run(sources[2], "--denoise-only")[1] == [("X (4).png", "done")]
    (tmp_path / "out" / "x (2).png").rename(tmp_path / "elsewhere.png")
    assert run(*sources[1:], "--denoise-only")[1] == [("x (3).png", "skipped"), ("X (4).png", "skipped")]
    assert run(sources[1], "--denoise-only", "--overwrite")[1] == [("x (3).png", "done")]
    assert (tmp_path / "out" / "x.png").read_text() == "precious"
    assert read_png(tmp_path / "out" / "x (3).png").mean() > read_png(tmp_path / "out" / "X (4).png").mean()


def test_a_folder_can_be_its_own_output(tmp_path, run):
    originals = {
        path: path.read_bytes() for path in (picture(tmp_path / "out" / "x.jpg"), picture(tmp_path / "out" / "x.png"))
    }
    for flags, status in (([], "done"), ([], "skipped"), (["--overwrite"], "done")):
        assert run(tmp_path / "out", "--denoise-only", *flags)[1] == [("x (2).png", status), ("x (3).png", status)]
    assert {path: path.read_bytes() for path in originals} == originals


def test_saved_edits_are_used_and_new_ones_make_a_new_export(tmp_path, run):
    source = picture(tmp_path / "a" / "x.png")
    photo = read_photo(source)
    for name, exposure in (("x.png", 0), ("x (2).png", -2)):
        Store.of(source, photo).save(Edits(photo.frame, STEADY, adjustments=Adjustments(exposure)))
        assert run(source.parent)[1] == [(name, "done")]
        assert srgb.decode(read_png(tmp_path / "out" / name)).mean() == pytest.approx(
            photo.mean * 2**exposure, rel=0.03
        )
    (tmp_path / "a" / "x.png.plgui.json").write_text("{")
    assert "damaged" in run(source.parent)[2][0]["error"]
    assert run(source.parent, "--ignore-edits", "--denoise-only")[0] == 0


def test_mistaken_commands_are_refused_before_any_work(tmp_path, capsys):
    first, second = (str(picture(tmp_path / "a" / name)) for name in ("x.png", "y.png"))
    (tmp_path / "empty").mkdir()
    causes = {
        (first, second, "-o", tmp_path / "z.png"): "need a folder",
        (first, second, "-o", tmp_path / "z", "--save-kernel", "k.npy"): "for one photo",
        (tmp_path / "empty", "-o", tmp_path / "z"): "no photos",
        (first, "-o", tmp_path / "z.png", "--format", "jpg"): "does not suit",
        (first, "-o", tmp_path / "z.jpg", "--quality", "0"): "quality",
    }
    for words, cause in causes.items():
        assert main(["deblur", *map(str, words)]) == 1
        assert cause in capsys.readouterr().err
    assert not list(tmp_path.glob("z*"))


def test_an_interrupted_run_reports_what_it_did_and_leaves_no_partial_file(tmp_path, run, monkeypatch):
    def second_is_interrupted(descriptor):
        if (tmp_path / "out" / "x.png").exists():
            raise KeyboardInterrupt

    monkeypatch.setattr(os, "fsync", second_is_interrupted)
    status, outcomes, *_ = run(picture(tmp_path / "x.png"), picture(tmp_path / "y.png"), "--denoise-only")
    assert (status, outcomes) == (130, [("x.png", "done"), ("", "stopped")])
    assert os.listdir(tmp_path / "out") == ["x.png"]


def test_a_kill_in_mid_write_harms_no_existing_file(tmp_path):
    (tmp_path / "out.png").write_text("precious")
    program = "import os, pathlib, sys; from plgui.runtime.files import write_file\n"
    program += "write_file(pathlib.Path(sys.argv[1]), (bytes(10**6) if n else os._exit(9) for n in (1, 0)))"
    assert subprocess.run([sys.executable, "-c", program, tmp_path / "out.png"], check=False).returncode == 9
    assert (tmp_path / "out.png").read_text() == "precious"


def test_a_file_that_appears_during_the_work_is_not_replaced(tmp_path, monkeypatch):
    def meanwhile(*arguments, **keywords):
        (tmp_path / "out.png").write_text("precious")
        return tiles.restored_tile(*arguments, **keywords)

    monkeypatch.setattr(frame, "restored_tile", meanwhile)
    with pytest.raises(plgui.PlguiError, match="already exists"):
        plgui.deblur(np.ones((32, 32)), denoise_only=True, output=tmp_path / "out.png")
    assert (tmp_path / "out.png").read_text() == "precious"


def test_a_decoder_that_crashes_or_hangs_costs_only_that_photo(tmp_path, monkeypatch):
    source = picture(tmp_path / "x.png")
    with closing(isolation.Reader(isolation.photo_at)) as reader:
        reader.ask_for(source)
        reader._process.send_signal(signal.SIGSEGV if os.name == "posix" else signal.SIGTERM)
        with pytest.raises(plgui.PlguiError, match=r"x\.png: the decoder crashed"):
            reader.read(source)
        with monkeypatch.context() as patch, pytest.raises(plgui.PlguiError, match=r"x\.png: the decoder hung"):
            patch.setattr(isolation, "PATIENCE", 0)
            reader.read(source)
        np.testing.assert_array_equal(reader.read(source).samples, read_photo(source).samples)


def test_a_python_file_among_the_photos_is_not_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "numpy.py").write_text("raise SystemExit")
    with closing(isolation.Reader(isolation.photo_at)) as reader:
        assert reader.read(picture(tmp_path / "x.png")).frame.width == 64


@pytest.mark.parametrize(("room", "message"), [(130 * 300, "smaller tiles"), (0, "slower CPU")])
def test_a_gpu_without_room_gets_smaller_tiles_and_then_the_cpu(monkeypatch, caplog, room, message):
    def small_gpu(photo, shake, adjustments, halo, plan, box, device):
        if device.type == "cuda" and box.width * box.height > room:
            raise torch.OutOfMemoryError
        return on_cpu(photo, shake, adjustments, halo, plan, box, fallback.CPU)

    photo, shake = photo_of_array(captured(grey_scene(), kernel_of(PATH), 40), 40), Shake(kernel_of(PATH))
    whole, on_cpu = tiles.restore(photo, shake, photo.frame, fallback.CPU), tiles._restored
    monkeypatch.setattr(tiles, "_restored", small_gpu)
    fallback._say.cache_clear()
    assert np.abs(tiles.restore(photo, shake, photo.frame, torch.device("cuda")) - whole).mean() < 0.005
    assert message in caplog.messages[-1]


@pytest.mark.parametrize(
    "error",
    [
        torch.OutOfMemoryError(),
        RuntimeError("cuFFT error: CUFFT_INTERNAL_ERROR"),
        RuntimeError("cuDNN error: CUDNN_STATUS_ALLOC_FAILED"),
    ],
)
def test_a_search_without_room_starts_again_on_the_cpu(error):
    def steps(device):
        yield device.type
        if device.type == "cuda":
            raise error

    assert list(fallback.or_on_the_cpu(steps, torch.device("cuda"))) == ["cuda", "cpu"]
    error = RuntimeError("The size of tensor a must match")
    with pytest.raises(RuntimeError, match="must match"):
        list(fallback.or_on_the_cpu(steps, torch.device("cuda")))


def test_a_new_rating_in_a_sidecar_is_exported_and_its_other_changes_are_not(tmp_path, run):
    photo, sidecar = picture(tmp_path / "card" / "a.jpg"), tmp_path / "card" / "a.xmp"
    packet = """<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
        <rdf:Description xmlns:xmp="http://ns.adobe.com/xap/1.0/" {}/></rdf:RDF>"""
    outcomes = []
    for attributes in ('xmp:Rating="2"', 'xmp:Rating="2" xmp:ModifyDate="2026"', 'xmp:Rating="5"'):
        sidecar.write_text(packet.format(attributes))
        outcomes += run(photo, "--denoise-only")[1]
    assert outcomes == [("a.png", "done"), ("a.png", "skipped"), ("a (2).png", "done")]
    assert read_photo(tmp_path / "out" / "a (2).png").metadata.rating == 5


@pytest.mark.parametrize("flags", [[], ["--overwrite"]])
@pytest.mark.parametrize(("shade", "name"), [(0.5, "a (2).png"), (1, "a.png")], ids=["another photo", "the same"])
def test_two_runs_that_want_one_name_both_succeed(tmp_path, run, monkeypatch, flags, shade, name):
    first, second = picture(tmp_path / "one" / "a.jpg"), picture(tmp_path / "two" / "a.jpg", shade)
    exported = Job.export

    def overtaken(*arguments):
        monkeypatch.setattr(Job, "export", exported)
        assert run(second, "--denoise-only")[:2] == (0, [("a.png", "done")])
        return exported(*arguments)

    monkeypatch.setattr(Job, "export", overtaken)
    assert run(first, "--denoise-only", *flags)[:2] == (0, [(name, "done")])
    assert set(os.listdir(tmp_path / "out")) == {"a.png", name}
