"""The options that say how passes are measured, for `features` and `train`."""

from typing import TYPE_CHECKING, Annotated

import typer

from roughcast_codegen.errors import InputError

if TYPE_CHECKING:
    from roughcast_codegen.model import Chain

_ROUNDING_HZ = 0.05  # so that 15.6 means the band that starts at 15.625

Cutoff = Annotated[
    float | None,
    typer.Option(metavar="HZ", help="The low-pass filter's cutoff. [default: 500, or what the rate allows]"),
]
Band = Annotated[
    float | None,
    typer.Option(
        metavar="HZ", help="Take band_share from the 3.9 Hz band that holds this frequency. [default: 17.6]"
    ),
]
Strokes = Annotated[
    int | None,
    typer.Option(
        metavar="N", min=1, help="Reciprocating grinders: one result a part, from its last N cutting strokes."
    ),
]
PartGap = Annotated[
    float | None,
    typer.Option(metavar="SECONDS", help="With --strokes: this much air ends a part. [default: 3]"),
]


def make_chain(
    cutoff: float | None = None,
    band: float | None = None,
    strokes: int | None = None,
    part_gap: float | None = None,
) -> "Chain":
    from roughcast_codegen.chain import check_chain
    from roughcast_codegen.model import Chain

    if part_gap is not None and strokes is None:
        raise InputError("--part-gap is for stroke mode: give --strokes too")
    usual = Chain()
    chain = Chain(
        cutoff_hz=usual.cutoff_hz if cutoff is None else cutoff,
        band=usual.band if band is None else _band_holding(band),
        strokes=strokes or usual.strokes,
        part_gap_s=usual.part_gap_s if part_gap is None else part_gap,
    )
    check_chain(chain)
    return chain


def _band_holding(hertz: float) -> int:
    from roughcast_codegen.responses import BAND_COUNT, BAND_RATE

    top = BAND_RATE / 2
    if not 0 <= hertz < top:
        raise InputError(f"--band {hertz:g}: give a frequency from 0 to below {top:g} Hz")
    return min(BAND_COUNT - 1, int((hertz + _ROUNDING_HZ) * BAND_COUNT / top))
