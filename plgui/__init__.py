"""plgui rescues hand-held low-light photos. The API loads on first use, so that the window opens before torch does."""

import os

from plgui.runtime.errors import PlguiError
from plgui.runtime.version import VERSION
lazy from plgui.api import Result, deblur, rate

__all__ = ["PlguiError", "Result", "deblur", "rate"]
__version__ = VERSION

# Threads that spin while they wait make torch many times slower on a machine that is doing anything else.
os.environ.setdefault("GOMP_SPINCOUNT", "3000")
