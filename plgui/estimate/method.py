"""Which search to run. Nothing here needs torch or numpy."""

from dataclasses import dataclass

from plgui.runtime.errors import PlguiError, check_choice

METHODS = {"default": "Default", "published": "As published"}
DECODERS = {"auto": "Automatic", "ktn": "KTN", "exact": "Exact renderer"}
KEY_POINT_COUNTS = 0, 4, 6, 8
OWN_SOLVERS = {"default": "default", "published": "phdnet"}
"""The solver that each method uses unless another is asked for."""


@dataclass(frozen=True)
class Method:
    name: str = "default"
    decoder: str = "auto"
    key_points: int = 8
    """How many the published method's Stage I moves. 0 skips that stage."""

    def __post_init__(self) -> None:
        check_choice("method", self.name, METHODS)
        check_choice("decoder", self.decoder, DECODERS)
        check_choice("count of key points", self.key_points, KEY_POINT_COUNTS)
        if self.name == "default" and self.key_points != 8:
            raise PlguiError(
                f"The default method counts its own key points. Only the published one takes {self.key_points}."
            )


DEFAULT_METHOD = Method()
