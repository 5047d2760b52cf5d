"""The release, and those of the libraries beneath it."""

import sys
lazy import platform
lazy from importlib.metadata import distributions

VERSION = "0.4.0"
LIBRARIES = "torch", "numpy", "opencv-python-headless", "rawpy", "PySide6-Essentials"


def versions() -> str:
    """One line for each, and none of them is loaded."""
    releases = {name: library.version for name in LIBRARIES for library in [*distributions(name=name)][:1]}
    if torch := sys.modules.get("torch"):  # Only torch itself says which of its builds it is.
        releases["torch"] = getattr(torch, "__version__", "")
    found = (f"{name} {release}" for name, release in releases.items())
    return "\n".join([f"plgui {VERSION}", f"Python {platform.python_version()} on {platform.platform()}", *found])
