"""What a user may say about a table. Whatever is left unsaid is worked out from the table."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from roughcast.data.recordings import Roles
from roughcast_codegen.model import Chain

Names = str | Sequence[str] | None


@dataclass(frozen=True)
class Choices:
    """Columns are spelled as typed; several are a list, or one string with commas."""

    target: Names = None
    inputs: Names = None
    signals: Names = None
    group: str | None = None
    roles: Roles = field(default_factory=Roles)
    rate: float | None = None  # of recordings that do not state it
    scale: str | None = None  # of recordings in volts
    chain: Chain = field(default_factory=Chain)
    simulated: bool = False
    settings_only: bool = False  # leave out what is measured, unless `inputs` names it
