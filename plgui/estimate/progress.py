"""What a search reports as it goes. Nothing here needs torch or numpy."""

from dataclasses import dataclass
from enum import Enum
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from plgui.shake.model import Shake

TIE = 0.4
"""In dB. The judge cannot tell apart gains that are closer than this."""
LEAST_GAIN = 0.15
"""In dB. A shake that gains less is not worth undoing."""
MOST_OTHERS = 4
"""How many other paths are offered beside the chosen one."""


class Stage(Enum):
    INITIALIZE = "Reading the blur"
    SEARCH = "Following the path"
    FINE_TUNE = "Fine-tuning"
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


@dataclass(frozen=True, eq=False)
class Candidate:
    """A shake, and what the judge makes of it."""

    shake: Shake
    gain: float = 0.0
    """The dB by which it is expected to beat denoising alone."""
    odds: float = 0.0
    """The log odds that the camera moved at all."""
    stake: float = 0.0
    """The dB that it would lose if the camera did not."""
    harmed: float = 0.0
    """The share of the picture that the guard would only denoise."""


@dataclass(frozen=True)
class Progress:
    stage: Stage
    fraction: float
    """Roughly how much of the search is done."""
    shake: Shake | None = None
    """The best so far, or None if this step changed nothing."""
    verdict: Verdict | None = None
    """Set on the last step only, whose shake is the one to use."""
    runners_up: tuple[Candidate, ...] = ()
    """Also on the last step only: other paths that the search considered, the best first."""
    rated: Candidate | None = None
    """What the judge has just rated. On the last step, the shake to use."""
