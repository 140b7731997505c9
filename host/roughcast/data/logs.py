"""The monitor's logs as a DataFrame: a row for each pass, with the check that stands for it."""

import json
import os
import re
from codecs import BOM_UTF8
from collections.abc import Iterator, Sequence
from operator import attrgetter
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from roughcast.data.log_format import (
    CHECK,
    FEATURE_COLUMNS,
    PARAMETER_PREFIX,
    VERSION,
    csv_header,
    first_line,
    json_version,
    without_apostrophe,
)
from roughcast_codegen.errors import InputError

LogPath = str | os.PathLike[str]

BLOCK_BYTES = 1 << 22  # a log is read a block at a time, since its text may be larger than memory
_USERS_TEXT = ("machine", "recipe", "lot", "part", "quantity")
_TEXT = ("event", "time", "cut_time", "boot", *_USERS_TEXT, "verdict", "flags", "model", "calibration")
_NUMBERS = (
    "pass", "ra_um", "low_um", "high_um", "measured_um", "ra_min_um", "ra_max_um", "correction",
    "since_dressing", "parts_left", "start_s", "end_s", "missed", "log_version",
)  # fmt: skip
_BOOLEANS = ("late", "simulated")
_TYPES = (
    dict.fromkeys(_TEXT, pa.string())
    | dict.fromkeys(_NUMBERS, pa.float64())
    | dict.fromkeys(_BOOLEANS, pa.bool_())
)
PASS_KEY = ["boot", "pass"]
_LOCAL_TIME_LENGTH = len("2027-01-02T12:53:13")


def is_log(path: LogPath) -> bool:
    """Whether the file is a log from `monitor`, of any version, whatever it is called."""
    line = first_line(Path(path)) if Path(path).is_file() else ""
    return bool(json_version(line) or csv_header(line))


def _blocks(path: Path, header_lines: int) -> Iterator[list[bytes]]:
    """The lines that are not blank."""
    with path.open("rb") as stream:
        for _ in range(header_lines):
            stream.readline()
        while lines := stream.readlines(BLOCK_BYTES):
            yield [line for line in lines if not line.isspace()]


def _unmarked(cells: pd.Series) -> pd.Series:
    marked = cells[cells.str.startswith("'", na=False)].unique()
    return cells.replace({cell: without_apostrophe(cell) for cell in marked})


def _frame(columns: dict[str, Any], rows: int) -> pd.DataFrame:
    """The log's own columns, whichever of them this version has, with the times parsed."""
    columns = {name: pa.nulls(rows, kind) for name, kind in _TYPES.items()} | columns
    cut_time = pc.coalesce(columns["cut_time"], columns["time"])
    columns["local_time"] = pc.utf8_slice_codeunits(cut_time, 0, _LOCAL_TIME_LENGTH).cast(pa.timestamp("ms"))
    for name, text in (("time", columns["time"]), ("cut_time", cut_time)):
        columns[name] = text.cast(pa.timestamp("us", "UTC"))
    for name in _BOOLEANS:
        columns[name] = columns[name].fill_null(False)
    return pa.table(columns).to_pandas()


def _csv_parameter(cells: pd.Series, decimal_mark: str) -> pd.Series:
    try:
        return cells.str.replace(decimal_mark, ".").astype(float)
    except ValueError:
        return _unmarked(cells)


def _read_csv(path: Path, names: list[str], separator: str, inputs: bool) -> tuple[pd.DataFrame, int]:
    parameters = [name for name in names if name.startswith(PARAMETER_PREFIX)]
    types = _TYPES | dict.fromkeys(_BOOLEANS, pa.string())
    if inputs:
        types |= dict.fromkeys(FEATURE_COLUMNS, pa.float64())
        types |= dict.fromkeys([*parameters, "other_parameters"], pa.string())
    wanted = [name for name in names if name in types]
    frames, line_count, mark = [], 0, "."
    for lines in _blocks(path, header_lines=1):
        line_count += len(lines)
        # A line that a power cut tore inside quotes would swallow those after it.
        text = b"".join(line for line in lines if line.count(b'"') % 2 == 0).decode("utf-8", "replace")
        if not text:
            continue
        if separator != "," and re.search(rf"{separator}\d+,\d+{separator}", text):
            mark = ","
        table = pyarrow.csv.read_csv(
            pa.BufferReader(text.encode()),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False),
            pyarrow.csv.ParseOptions(delimiter=separator, invalid_row_handler=lambda row: "skip"),
            pyarrow.csv.ConvertOptions(
                column_types=types,
                include_columns=wanted,
                decimal_point=mark,
                null_values=[""],
                strings_can_be_null=True,
            ),
        )
        table = table.filter(table["pass"].is_valid())
        columns = {name: table[name] for name in wanted}
        columns |= {name: pc.equal(pc.utf8_lower(table[name]), "true") for name in _BOOLEANS if name in names}
        frames.append(_frame(columns, len(table)))
    frame = pd.concat(frames or [_frame({}, 0)], ignore_index=True)
    for name in _USERS_TEXT:
        frame[name] = _unmarked(frame[name])
    if "other_parameters" in frame:
        for name in parameters:
            frame[name] = _csv_parameter(frame[name], mark)
        others = frame.pop("other_parameters").dropna()
        later = pd.DataFrame(map(json.loads, others), others.index).add_prefix(PARAMETER_PREFIX)
        frame = pd.concat([frame, later], axis="columns")
    return frame, line_count


def _read_json(path: Path, inputs: bool) -> tuple[pd.DataFrame, int]:
    python_types: dict[str, Any] = dict.fromkeys(_TEXT, str)
    python_types |= dict.fromkeys(_NUMBERS, float) | dict.fromkeys(_BOOLEANS, bool)
    python_types |= {"flags": tuple[str, ...]} | ({"parameters": dict, "features": dict} if inputs else {})
    fields = [(name, kind | None, None) for name, kind in python_types.items()]
    decode = msgspec.json.Decoder(msgspec.defstruct("Record", fields, gc=False)).decode
    frames, line_count = [], 0
    for lines in _blocks(path, header_lines=0):
        line_count += len(lines)
        records = []
        for line in lines:
            try:
                records.append(decode(line.removeprefix(BOM_UTF8)))
            except (msgspec.DecodeError, UnicodeDecodeError):
                continue  # torn by a power cut
        if not records:
            continue
        cells = {name: list(map(attrgetter(name), records)) for name in python_types}
        cells["flags"] = [" ".join(flags or ()) for flags in cells["flags"]]
        parts = [_frame({name: pa.array(cells[name], kind) for name, kind in _TYPES.items()}, len(records))]
        if inputs:
            parts.append(pd.DataFrame([row or {} for row in cells["features"]], columns=FEATURE_COLUMNS))
            parts.append(
                pd.DataFrame([row or {} for row in cells["parameters"]]).add_prefix(PARAMETER_PREFIX)
            )
        frames.append(pd.concat(parts, axis="columns").dropna(subset=PASS_KEY))
    return pd.concat(frames or [_frame({}, 0)], ignore_index=True), line_count


def _read_events(path: Path, inputs: bool) -> tuple[pd.DataFrame, int]:
    """The passes and checks in one file, and the number of its lines that were damaged."""
    line = first_line(path)
    try:
        if json_version(line):
            events, line_count = _read_json(path, inputs)
        elif header := csv_header(line):
            events, line_count = _read_csv(path, *header, inputs)
        elif not line:  # as log rotation leaves it
            events, line_count = _frame({}, 0), 0
        else:
            raise InputError(f"{path} is not a log from `roughcast monitor`")
    except (pa.ArrowInvalid, json.JSONDecodeError) as error:
        raise InputError(f"{path} has a cell that `roughcast monitor` never wrote: {error}") from None
    if (version := events["log_version"].max()) > VERSION:
        raise InputError(f"{path} is a log of version {version:g}; update roughcast to read it")
    # A version 1 log is one board's. It takes the name under which it was continued, or else the file's.
    events["machine"] = events["machine"].bfill().fillna(path.stem)
    return events, line_count - len(events)


def _standing_checks(passes: pd.DataFrame, checks: pd.DataFrame) -> pd.Series:
    """The last word on each pass, which is NaN if that took the check back."""
    last = checks.sort_values("time", kind="stable").drop_duplicates(PASS_KEY, keep="last")
    return passes[PASS_KEY].merge(last[[*PASS_KEY, "measured_um"]], how="left")["measured_um"]


def read_logs(paths: Sequence[LogPath], inputs: bool = True) -> pd.DataFrame:
    """The passes of several logs, as `read_log` gives them, in the order of the files.

    A check finds its pass in any of the files, and a pass that two files hold counts once.
    """
    frames, damaged = zip(*(_read_events(Path(path), inputs) for path in paths), strict=True)
    events = pd.concat(frames, keys=range(len(frames)), names=["file", None])
    del frames
    is_check = events.pop("event") == CHECK
    checks, wanted = events[is_check], ~is_check
    if len(paths) > 1:
        identity = events[[*PASS_KEY, "start_s"]].assign(file=events.index.get_level_values("file"))
        first_file = identity.groupby([*PASS_KEY, "start_s"], dropna=False)["file"].transform("min")
        wanted &= identity["file"] == first_file
    # A column at a time, so that a long log is never in memory twice.
    passes = pd.DataFrame(
        {name: events.pop(name).array[wanted.to_numpy()] for name in list(events)}, copy=False
    )
    passes["measured_um"] = _standing_checks(passes, checks)
    passes = passes.fillna({"flags": "", "quantity": "Ra", "correction": 1.0}).astype({"pass": int})
    parameters = {
        name: name.removeprefix(PARAMETER_PREFIX) for name in passes if name.startswith(PARAMETER_PREFIX)
    }
    displaced = {name: f"log {name}" for name in parameters.values() if name in passes}
    passes = passes.drop(columns="log_version").rename(columns=displaced | parameters)
    passes.attrs = {"parameters": list(parameters.values()), "damaged_lines": sum(damaged)}
    return passes


def read_log(path: LogPath, inputs: bool = True) -> pd.DataFrame:
    """A log of any version, in CSV or JSON lines, with a row for each pass.

    The columns are the fields of a reading, with `flags` joined by spaces, and:

    - `measured_um`: the check that stands for the pass, in micrometres, or NaN;
    - `time` and `cut_time` in UTC, and `local_time`: the cut by the clock of the shop;
    - unless `inputs` is false, each feature, and each parameter under the model's name for it.
      A column of the log's own that has a parameter's name becomes "log NAME".

    `attrs["parameters"]` lists the parameters. Lines that a power cut tore are left out, and counted
    in `attrs["damaged_lines"]`.
    """
    return read_logs([path], inputs)
