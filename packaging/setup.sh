#!/bin/sh
# Sets up a checkout: Qt's system libraries, then a virtual environment with the right build of torch.
set -eu
cd "$(dirname "$0")/.."
python=${PYTHON:-python3}

"$python" -c 'import sys; sys.exit(sys.version_info < (3, 15) and "plgui needs Python 3.15 or later: set PYTHON.")'

sh packaging/system-packages.sh
"$python" -m venv --clear .venv
pip=".venv/bin/python -m pip install --quiet"

# On Linux the default build of torch is for CUDA 13, several gigabytes that only a recent NVIDIA GPU can use.
if [ "$(uname)" = Linux ]; then
    case $(sh packaging/torch-build.sh) in
    cpu)
        $pip --retries 1 --no-deps --index-url https://download.pytorch.org/whl/cpu torch ||
            echo "PyTorch's CPU index cannot be reached, so torch comes from pip's usual index."
        ;;
    cu126) $pip --index-url https://download.pytorch.org/whl/cu126 torch ;;
    esac
fi
$pip --editable .
