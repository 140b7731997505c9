"""The options that say how passes are measured, for `features` and `train`."""

from typing import Annotated

import typer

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
