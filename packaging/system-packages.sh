#!/bin/sh
# Installs those of Qt's system libraries that are missing, and any packages that are named, where there is apt-get.
set -eu
python=${PYTHON:-python3}

if command -v apt-get >/dev/null; then
    wanted="libegl1 libgl1 libfontconfig1 libdbus-1-3 libxkbcommon0 libxkbcommon-x11-0 libx11-xcb1 libxcb-cursor0
        libxcb-icccm4 libxcb-keysyms1 libxcb-image0 libxcb-randr0 libxcb-render-util0 libxcb-shape0 libxcb-xkb1
        fonts-dejavu-core $*"
    missing=
    for package in $wanted; do
        dpkg-query -W -f '${Status}\n' "$package" 2>/dev/null | grep -q 'ok installed' || missing="$missing $package"
    done
    # This package's name differs between releases, so the library itself is looked for.
    "$python" -c 'import ctypes; ctypes.CDLL("libglib-2.0.so.0")' 2>/dev/null || missing="$missing libglib2.0-0"
    "$python" -c 'import ensurepip' 2>/dev/null || missing="$missing python3-venv"
    if [ -n "$missing" ]; then
        echo "Installing system packages:$missing"
        [ "$(id -u)" = 0 ] && as_root= || as_root=sudo
        $as_root apt-get update -qq
        # shellcheck disable=SC2086
        $as_root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $missing
    fi
elif [ "$(uname)" = Linux ]; then
    echo "If the window does not open, install Qt's X11 libraries: see docs/installing.md."
fi
