import re
from pathlib import Path

import pytest

from plgui.cli import main

ROOT = Path(__file__).parent.parent


def test_the_api_example_runs():
    (example,) = re.findall(r"```python\n(.*?)```", (ROOT / "docs" / "command-line.md").read_text("utf-8"), re.DOTALL)
    names = {}
    exec(example, names)
    assert abs(names["result"].image - names["light"]).mean() < abs(names["noisy"] - names["light"]).mean() / 2


def test_every_flag_of_deblur_is_documented(capsys):
    with pytest.raises(SystemExit):
        main(["deblur", "--help"])
    flags = set(re.findall(r"--[a-z-]+", capsys.readouterr().out)) - {"--help", "--output"}
    assert flags == set(re.findall(r"`(--[a-z-]+)", (ROOT / "docs" / "command-line.md").read_text("utf-8")))
