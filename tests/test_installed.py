import os
import subprocess
import sys
import zipfile
from pathlib import Path

from helpers import read_png

CHECKOUT = Path(__file__).parent.parent
MAIN_JOB = """
import sys
def watch(event, arguments):
    if event in {"socket.connect", "socket.getaddrinfo", "socket.sendto"}:
        raise SystemExit("plgui used the network")
sys.addaudithook(watch)
import plgui.cli
from plgui.runtime.files import shipped
print(shipped("weights", ""))
sys.exit(plgui.cli.main(["deblur", str(shipped("resources", "sample.dng")), "-o", "out.png"]))
"""


def test_the_wheel_runs_the_main_job_on_its_own_weights_with_no_network(tmp_path):
    build = [sys.executable, "-m", "hatchling", "build", "--target", "wheel", "--directory", tmp_path]
    subprocess.run(build, cwd=CHECKOUT, check=True, capture_output=True)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path / "site")
    environment = os.environ | {"PYTHONPATH": str(tmp_path / "site")}
    run = subprocess.run(
        [sys.executable, "-c", MAIN_JOB], cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert run.returncode == 0, run.stderr
    assert Path(run.stdout.strip()).is_relative_to(tmp_path)
    assert "Shake found" in run.stderr
    assert read_png(tmp_path / "out.png").shape == (400, 600, 3)
