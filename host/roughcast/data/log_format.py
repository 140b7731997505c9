"""The format of the monitor's log, for its writer and its readers. It imports nothing heavy.

A log is CSV or JSON lines, and is only ever appended to. Each line is an event: a finished pass, or a
check of an earlier pass, which `boot` and `pass` name. Version 1 had only passes, and no `event`.
"""

import csv
import re
from pathlib import Path

from roughcast.data.cells import as_text
from roughcast_codegen.tables.features import FEATURES

VERSION = 2
PASS, CHECK = "pass", "check"
# In CSV a parameter's column is "set NAME", so that no name can be taken for one of the log's own.
PARAMETER_PREFIX = "set "
MAX_LINE_BYTES = 65536

FEATURE_COLUMNS = tuple(feature.name for feature in FEATURES)
FIRST_COLUMNS = ("time", "boot", "pass", "part", "ra_um", "low_um", "high_um", "verdict", "flags")
LAST_COLUMNS = (
    *FEATURE_COLUMNS, "ra_min_um", "ra_max_um", "since_dressing", "start_s", "end_s", "model", "calibration",
    "late", "missed", "other_parameters", "log_version",
)  # fmt: skip
# These follow all of version 1's, so a program that counts columns still finds its own.
VERSION_2_COLUMNS = (
    "event", "measured_um", "estimate_um", "agrees", "machine", "recipe", "lot", "cut_time", "quantity",
    "correction", "parts_left", "simulated",
)  # fmt: skip

_JSON_START = re.compile(r'\{\s*"log_version":\s*(\d+)')
_SEPARATORS = ",;\t"  # a spreadsheet may have saved the log with any of these


def first_line(path: Path) -> str:
    """The line that tells a log from any other file."""
    with path.open("rb") as stream:
        return stream.readline(MAX_LINE_BYTES).decode("utf-8-sig", "replace")


def json_version(line: str) -> int | None:
    """The version, if a file that starts with this line is a log in JSON lines."""
    return int(start[1]) if (start := _JSON_START.match(line)) else None


def csv_header(line: str) -> tuple[list[str], str] | None:
    """The column names and their separator, if this is the header of a log in CSV."""
    if "log_version" not in line:
        return None
    for separator in _SEPARATORS:
        names = next(csv.reader(line.splitlines(), delimiter=separator))
        if {*FIRST_COLUMNS, "log_version"} <= {*names}:
            return names, separator
    return None


def without_apostrophe(cell: str) -> str:
    """Undoes the mark that keeps a spreadsheet from running users' text as a formula."""
    return cell[1:] if cell.startswith("'") and as_text(cell[1:]) == cell else cell
