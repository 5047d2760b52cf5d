#!/bin/sh
# Adds plgui to this user's application menu and to "Open with". Takes the program; by default, the bundle's own.
set -eu
here=$(cd "$(dirname "$0")" && pwd)
program=$(realpath "${1:-$here/../plgui}")
data=${XDG_DATA_HOME:-$HOME/.local/share}
id=app.plgui.plgui
icon=$here/plgui.svg
[ -f "$icon" ] || icon=$here/../../resources/plgui.svg

if [ ! -f "$program" ] || [ ! -x "$program" ]; then
    echo "Give the path of the plgui program, as in: sh $0 .venv/bin/plgui" >&2
    exit 1
fi
case $program in
*[\"\`\$\\%=]* | *[[:cntrl:]]*)
    printf '%s\n' "A desktop entry cannot hold $program. Move it to a folder with a plainer name." >&2
    exit 1
    ;;
esac

install -D -m 644 "$icon" "$data/icons/hicolor/scalable/apps/$id.svg"
install -D -m 644 "$here/$id.metainfo.xml" "$data/metainfo/$id.metainfo.xml"
mkdir -p "$data/applications"
{
    grep -v '^Exec=' "$here/$id.desktop"
    printf 'Exec="%s" %%f\n' "$program"
} >"$data/applications/$id.desktop"
if command -v update-desktop-database >/dev/null; then
    update-desktop-database "$data/applications"
fi
echo "plgui is in the menu. To take it out, delete $data/applications/$id.desktop"
