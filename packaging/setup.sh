#!/bin/sh
# Sets up a checkout: Qt's system libraries, then a virtual environment with the right build of torch.
set -eu
cd "$(dirname "$0")/.."
python=${PYTHON:-python3}
torch=torch==2.13.0

"$python" -c 'import sys; sys.exit(sys.version_info < (3, 11) and "plgui needs Python 3.11 or later: set PYTHON.")'

sh packaging/system-packages.sh
"$python" -m venv .venv
pip=".venv/bin/python -m pip install --quiet"

# On Linux the default build of torch is the CUDA one, several gigabytes that only an NVIDIA GPU can use.
if [ "$(uname)" = Linux ] && ! nvidia-smi -L >/dev/null 2>&1; then
    $pip --retries 1 --no-deps --index-url https://download.pytorch.org/whl/cpu "$torch" ||
        echo "PyTorch's CPU index cannot be reached, so torch comes from pip's usual index."
fi
$pip "$torch" --editable '.[dev]'
