"""What a search reports as it goes. Nothing here needs torch or numpy."""

from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from plgui.shake.model import Shake


class Stage(Enum):
    INITIALIZE = "Initializing"
    SEARCH = "Searching key points"
    FINE_TUNE = "Fine-tuning the kernel"
    ROLL = "Measuring the roll"


class Finding(Enum):
    SHAKE = "Shake found"
    NO_SHAKE = "No shake"
    UNSURE = "Unsure"


@dataclass(frozen=True)
class Verdict:
    finding: Finding
    reason: str

    def __str__(self) -> str:
        return f"{self.finding.value}: {self.reason}"


@dataclass(frozen=True)
class Progress:
    stage: Stage
    fraction: float
    """Roughly how much of the search is done."""
    shake: "Shake | None" = None
    """The best so far, or None if this step changed nothing."""
    verdict: Verdict | None = None
    """Set on the last step only, whose shake is the one to use."""
    runners_up: tuple["Shake", ...] = ()
    """Also on the last step only: other paths that the search considered, the likeliest first."""
