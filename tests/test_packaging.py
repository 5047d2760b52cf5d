import configparser
import os
import re
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest

import plgui
from plgui.gui.app import DESKTOP_ID

ROOT = Path(__file__).parent.parent
LINUX = ROOT / "packaging" / "linux"


def test_every_file_that_names_the_release_agrees():
    metainfo = ElementTree.parse(LINUX / f"{DESKTOP_ID}.metainfo.xml")
    assert metainfo.findtext("id") == DESKTOP_ID
    assert metainfo.find("releases/release").get("version") == plgui.__version__
    assert f"\nversion: {plgui.__version__}\n" in (ROOT / "CITATION.cff").read_text("utf-8")
    assert re.search(r"## (\d\S+)", (ROOT / "CHANGELOG.md").read_text("utf-8"))[1] == plgui.__version__


@pytest.mark.skipif(sys.platform != "linux", reason="for Linux desktops")
@pytest.mark.parametrize(("folder", "accepted"), [("my photos é", True), ("100% $(real)", False)])
def test_the_menu_entry_starts_the_given_program_or_is_refused(tmp_path, folder, accepted):
    (tmp_path / folder).mkdir()
    (program := tmp_path / folder / "plgui").touch(0o755)
    environment = os.environ | {"XDG_DATA_HOME": str(data := tmp_path / "data")}
    run = subprocess.run(["sh", LINUX / "add-to-menu.sh", program], env=environment, capture_output=True)
    assert (run.returncode == 0) == data.exists() == accepted
    if accepted:
        (entry := configparser.RawConfigParser()).read(data / "applications" / f"{DESKTOP_ID}.desktop", "utf-8")
        assert entry["Desktop Entry"]["Exec"] == f'"{program}" %f'
        assert next(data.rglob("*.svg")).stem == entry["Desktop Entry"]["Icon"]


def test_the_bundles_entry_runs_plgui_and_only_its_modules():
    def run(*words):
        command = [sys.executable, ROOT / "packaging" / "bundle" / "entry.py", *words]
        return subprocess.run(command, capture_output=True, text=True)

    assert "--denoise-only" in run("deblur", "--help").stdout
    assert "--denoise-only" in run("-P", "-m", "plgui", "deblur", "--help").stdout
    assert "unrecognized arguments: -m" in run("-m", "this").stderr


@pytest.mark.skipif(os.name != "posix", reason="it is a shell script")
@pytest.mark.parametrize(
    ("answer", "build"),
    [
        ("8.9, 580.65.06", "cu132"),
        ("6.1, 580.65.06", "cu126"),
        ("8.6, 550.120", "cu126"),
        ("3.5, 470.256", "cpu"),
        ("No devices were found", "cpu"),
    ],
)
def test_the_set_up_picks_the_torch_build_that_suits_the_card(tmp_path, answer, build):
    (tmp_path / "nvidia-smi").write_text(f"#!/bin/sh\necho '{answer}'\n")
    (tmp_path / "nvidia-smi").chmod(0o755)
    script = Path(__file__).parent.parent / "packaging" / "torch-build.sh"
    environment = os.environ | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    assert subprocess.check_output(["sh", script], env=environment, text=True).strip() == build
