#!/bin/sh
# Builds the wheel and the sdist into dist/, and gives them and the desktop files to their validators.
# It needs pip's build and twine, and Debian's appstream, desktop-file-utils and librsvg2-bin.
set -eu
cd "$(dirname "$0")/.."
python=${PYTHON:-python3}
version=$("$python" -c 'import plgui; print(plgui.__version__)')

"$python" -m build
"$python" -m twine check --strict "dist/plgui-$version.tar.gz" "dist/plgui-$version-py3-none-any.whl"
rsvg-convert resources/plgui.svg >/dev/null
desktop-file-validate packaging/linux/*.desktop
appstreamcli validate --no-net packaging/linux/*.metainfo.xml
