"""The name for numpy arrays in annotations. Docstrings give their shapes and units."""

from typing import Any

from numpy.typing import NDArray

Array = NDArray[Any]
