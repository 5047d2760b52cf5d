"""The manual's examples run, and its links lead somewhere."""

import json
import re
import shlex
import shutil
from pathlib import Path

import pytest

from plgui.cli import main
from plgui.cli.arguments import parsed
from plgui.edits.file import read_edits
from plgui.edits.model import Identity
from plgui.photo.orientation import Box

ROOT = Path(__file__).parent.parent
PAGES = {path.relative_to(ROOT).as_posix(): path for path in [*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")]}


def examples(page, language):
    return re.findall(rf"```{language}\n(.*?)```", PAGES[page].read_text("utf-8"), re.DOTALL)


def commands(page):
    lines = (shlex.split(line, comments=True) for example in examples(page, "sh") for line in example.splitlines())
    return [words[1:] for words in lines if words and Path(words[0]).name == "plgui"]


@pytest.fixture
def checkout(tmp_path, monkeypatch, replayed_solver):
    shutil.copytree(ROOT / "resources", tmp_path / "resources")
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize("page", [page for page in sorted(PAGES) if examples(page, "python")])
def test_the_python_examples_run(checkout, page):
    for example in examples(page, "python"):
        exec(example, names := {})
        assert names["result"].verdict is not None
        if "noisy" in names:
            errors = [abs(picture - names["light"]).mean() for picture in (names["result"].image, names["noisy"])]
            assert errors[0] < errors[1] / 2


@pytest.mark.parametrize("page", [page for page in sorted(PAGES) if commands(page)])
def test_each_command_is_understood_and_those_on_the_sample_run(checkout, page):
    for words in commands(page):
        options = parsed(words)
        if any(word.startswith("resources") for word in words):
            assert main(words) == 0
            assert Path(options.output).exists()


def test_the_edit_files_example_opens(tmp_path):
    (example,) = examples("docs/edit-file.md", "json")
    (tmp_path / "example.json").write_text(example, "utf-8")
    edits = read_edits(tmp_path / "example.json", Identity(**json.loads(example)["photo"]), Box(0, 0, 600, 400))
    assert (edits.pinned, edits.adjustments.grain, len(edits.shake.key_points)) == ({1}, 0.25, 3)


@pytest.mark.parametrize("page", sorted(PAGES))
def test_each_link_leads_to_a_file_and_a_heading(page):
    for link in re.findall(r'(?:\]\(|src=")([^:)"]+)[)"]', PAGES[page].read_text("utf-8")):
        name, _, anchor = link.partition("#")
        target = PAGES[page].parent / name if name else PAGES[page]
        assert target.exists(), link
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}, link


def test_every_flag_of_deblur_is_documented(capsys):
    with pytest.raises(SystemExit):
        main(["deblur", "--help"])
    flags = set(re.findall(r"--[a-z-]+", capsys.readouterr().out)) - {"--help", "--output"}
    assert flags == set(re.findall(r"`(--[a-z-]+)", PAGES["docs/command-line.md"].read_text("utf-8")))
