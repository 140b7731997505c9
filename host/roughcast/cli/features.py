"""`roughcast features`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from roughcast.cli.chain_options import Band, Cutoff, PartGap, Strokes, make_chain
from roughcast.cli.options import Axial, Json, Normal, Rate, Scale, Span, Tangential
from roughcast.cli.output import note, print_json, print_table, progress
from roughcast_codegen.tables.features import FEATURES
from roughcast_codegen.tables.flags import FLAGS

if TYPE_CHECKING:
    from roughcast.core.features import Pass

Zero = Annotated[
    str | None,
    typer.Option(metavar="FROM:TO|N", help="For a cropped recording: a stretch of air, or the force in air."),
]


def command(
    recordings: Annotated[
        list[Path],
        typer.Argument(
            metavar="RECORDING...", help="CSV or text, DynoWare, .lvm, TDMS, .mat, NumPy or a capture."
        ),
    ],
    normal: Normal = None,
    tangential: Tangential = None,
    axial: Axial = None,
    rate: Rate = None,
    scale: Scale = None,
    span: Span = None,
    zero: Zero = None,
    cutoff: Cutoff = None,
    band: Band = None,
    strokes: Strokes = None,
    part_gap: PartGap = None,
    json: Json = False,
) -> None:
    """Find the passes in force recordings and print their features."""
    from roughcast.data.passes import find_passes, parse_span
    from roughcast.data.recordings import Roles, open_recording

    chain, stretch = make_chain(cutoff, band, strokes, part_gap), None if span is None else parse_span(span)
    measured: list[tuple[Path, int, Pass]] = []
    try:
        for path in recordings:
            with progress(f"Reading {path.name}") as advance:
                recording = open_recording(path, Roles(normal, tangential, axial), rate, scale, advance)
            with progress(f"Measuring {path.name}") as advance:
                passes = find_passes(recording, chain, stretch, zero, advance)
            if not passes:
                note(f"{path}: no pass found; if it is all cut, give --span 0:{recording.seconds:g}")
            for number, found in enumerate(passes, 1):
                if json:
                    print_json(_as_json(path, number, found))
                else:
                    measured.append((path, number, found))
    finally:  # a bad file does not cost the results before it
        if measured:
            _print_passes(measured, with_names=len(recordings) > 1)


def _as_json(path: Path, number: int, found: "Pass") -> dict[str, object]:
    return {
        "recording": str(path),
        "pass": number,
        "start_s": found.start_s,
        "end_s": found.end_s,
        "features": found.features,
        "noise_n": found.noise_n,
        "flags": list(found.flags),
    }


def _print_passes(measured: list[tuple[Path, int, "Pass"]], with_names: bool) -> None:
    names = [
        feature.name for feature in FEATURES if any(feature.name in found.features for *_, found in measured)
    ]
    rows = [["recording", "pass", "start_s", "end_s", *names, "flags"]]
    for path, number, found in measured:
        values = (
            f"{found.features[name]:#.4g}".rstrip(".") if name in found.features else "-" for name in names
        )
        rows.append(
            [
                str(path),
                str(number),
                f"{found.start_s:.2f}",
                f"{found.end_s:.2f}",
                *values,
                " ".join(found.flags),
            ]
        )
    header, *body = (row if with_names else row[1:] for row in rows)
    print_table(header, body)
    for flag in FLAGS:
        if any(flag.name in found.flags for *_, found in measured):
            note(f"{flag.name}: {flag.meaning}" + " Give --zero or --span." * (flag.name == "no_zero"))
