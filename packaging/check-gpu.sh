#!/bin/sh
# The engine's tests and timings on CUDA, from a bare checkout. They need neither Qt nor rawpy.
set -eu
cd "$(dirname "$0")/.."
python=${PYTHON:-python3}

"$python" -m plgui --version --device cuda
"$python" -m pytest -p no:pytest-qt tests/test_shake.py tests/test_restore.py tests/test_search.py tests/test_fast_paths.py
"$python" -m plgui benchmark engine --device cuda
