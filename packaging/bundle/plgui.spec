# PyInstaller's recipe, which build.py runs. The variant is that of the torch that is installed.

import platform
import re
import shutil
import subprocess
import sys
from pathlib import Path

import torch
from PyInstaller.building.api import COLLECT, EXE, PYZ
from PyInstaller.building.build_main import Analysis
from PyInstaller.config import CONF
from PyInstaller.utils.hooks import collect_data_files, collect_submodules, copy_metadata
from PySide6.QtGui import QImage

from plgui.runtime.files import shipped
from plgui.runtime.version import LIBRARIES, VERSION

HERE = Path(CONF["specpath"])
sys.path.append(str(HERE))
from notices import write_notices  # noqa: E402

NAME = f"plgui-{VERSION}-{platform.system().lower()}-{platform.machine().lower()}"
NAME += "-cuda" if torch.version.cuda else "-cpu"

PACKAGES = Path(torch.__file__).parents[1]
LOADED_BY_NVRTC = "nvidia/*/lib/libnvrtc-builtins.so*"

# Those for colour, PNG, and each compression that a TIFF picture may have.
CODECS = "shared shared_cython cms png imcd ccitt deflate zlib zstd lzma lerc jpeg8 ljpeg jpegsof3 jpeg2k jpegxl webp"
LEFT_OUT = [
    "pillow_heif",  # Its wheels would put the whole bundle under the GPL.
    "readline",  # Likewise.
    "tkinter",
    "triton",
    "PIL.AvifImagePlugin",
    "PIL._avif",
    "PySide6.QtNetwork",
    "pyqtgraph.examples",
    "pyqtgraph.opengl",
]
UNUSED_FILES = re.compile(
    r"torch/(test|include|share)/|torch/bin/(?!torch_shm_manager)|torch/lib/.*(test|backend_with_compiler)"
    r"|cv2/data/|opencv_videoio_ffmpeg|PySide6/(Qt/)?translations/"
    r"|PySide6/.*(eglfs|linuxfb|qvnc|minimal|vkkhr|qgtk3|generic/|egldevice|pdf|virtualkeyboard|vectorimage)"
    r"|PySide6/.*imageformats/(?!(lib)?qsvg)",
    re.IGNORECASE,
)
# They have to match the desktop's own drivers, fonts and settings.
DESKTOPS_OWN = re.compile(
    r"lib(stdc\+\+|gcc_s|fontconfig|freetype|X11|X11-xcb|Xau|Xdmcp|Xext|glib-2\.0|gthread-2\.0|dbus-1|xkbcommon(-x11)?)\.so"
)

analysis = Analysis(
    [str(HERE / "entry.py")],
    hiddenimports=[*collect_submodules("plgui"), *(f"imagecodecs._{codec}" for codec in CODECS.split())],
    binaries=[(path, path.parent.relative_to(PACKAGES)) for path in PACKAGES.glob(LOADED_BY_NVRTC)],
    datas=[
        *collect_data_files("plgui"),
        *collect_data_files("qtawesome"),
        *(files for library in LIBRARIES for files in copy_metadata(library)),
    ],
    excludes=LEFT_OUT,
)
for files in (analysis.binaries, analysis.datas):
    files[:] = [
        (name, source, kind)
        for name, source, kind in files
        if not DESKTOPS_OWN.match(name)
        and not UNUSED_FILES.search(Path(source if kind == "SYMLINK" else name).as_posix())
    ]
if sys.platform == "linux":
    from orphans import without_orphans

    analysis.binaries, analysis.datas = without_orphans(analysis.binaries, analysis.datas)

icon = None
if sys.platform != "linux":
    icon = str(Path(CONF["workpath"]) / "plgui.png")
    QImage.fromData(shipped("resources", "plgui.svg").read_bytes().replace(b'"128"', b'"512"')).save(icon)

modules = PYZ(analysis.pure)
# On Windows a program either has a console or has none, so the window gets a second one.
consoles = {"plgui": True, "plgui-window": False} if sys.platform == "win32" else {"plgui": True}
programs = [
    EXE(modules, analysis.scripts, exclude_binaries=True, name=name, console=console, icon=icon)
    for name, console in consoles.items()
]
COLLECT(*programs, analysis.binaries, analysis.datas, name=NAME)

bundle = Path(CONF["distpath"]) / NAME
write_notices(bundle, [source for _, source, kind in analysis.pure + analysis.binaries if kind != "SYMLINK"])
if sys.platform == "linux":
    # Only these: strip damages the libraries that auditwheel has patched, and the LGPL ones are to stay as they are.
    symbols = [*bundle.glob("_internal/torch/lib/libtorch_[cp]*.so"), *bundle.glob("_internal/libpython3.*")]
    subprocess.run(["strip", "--strip-unneeded", *symbols], check=True)
    shutil.copytree(HERE.parent / "linux", bundle / "desktop")
    shutil.copy(shipped("resources", "plgui.svg"), bundle / "desktop")
