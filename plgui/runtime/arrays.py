"""The name for numpy arrays in annotations. Docstrings give their shapes and units."""

from typing import TYPE_CHECKING, Any, TypeVar

from numpy.typing import NDArray

if TYPE_CHECKING:
    from torch import Tensor

Array = NDArray[Any]
Values = TypeVar("Values", Array, "Tensor")
"""For code that runs in either numpy or torch."""
