"""Recordings in text: plain CSV, DynoWare exports and LabVIEW .lvm.

Arrow parses the samples a chunk at a time. A chunk that it cannot take is read cell by cell as a table
would be, which either copes or names the line.
"""

import bisect
import logging
import os
import re
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.csv

from roughcast.data.cells import ambiguity, decimal_marks, is_missing, is_text, only, parse_number
from roughcast.data.formats.preamble import stated_rate
from roughcast.data.formats.si_prefixes import with_exponents
from roughcast.data.formats.source import Block, Source
from roughcast.data.formats.text_survey import sample_rows, survey
from roughcast.data.limits import check_limit
from roughcast.data.text import SPACES, Row, open_text
from roughcast.data.units import unit_key
from roughcast_codegen.errors import InputError
from roughcast_codegen.tables.file_limits import MAX_LINE_CHARACTERS

log = logging.getLogger(__name__)

_CHUNK_CHARACTERS = 1 << 20
_SMALLEST_HALVED = 4096  # characters: a shorter piece is read cell by cell
_THREADS = min(4, os.cpu_count() or 1)  # more would only wait for the one that reads the file
_CLOCK = re.compile(r"(\d{4}-\d\d-\d\d[T ])?\d\d:\d\d:\d\d(\.\d+)?(?P<zone>Z|[+-]\d\d:\d\d)?")


class _Chunk(NamedTuple):
    line: int  # the number of its first line
    text: str  # whole lines
    bytes_read: int


def open_text_source(path: Path, file: Path) -> Source:
    """`file` holds the text, and `path` is its name in messages."""
    return _TextRecording(path, file).source()


class _TextRecording:
    def __init__(self, path: Path, file: Path) -> None:
        self.path, self.file = path, file
        self.separator, self.layout, self.head = survey(path, file)
        self.marks: dict[int, set[str]] = {}  # the decimal marks that each column is known to use
        self._learn_marks(self.head)
        self.clocks = {i for i, cell in enumerate(self.head[0].cells) if _CLOCK.fullmatch(cell)}
        self.columns: list[int] = []
        self.first_samples: list[int] = []  # of each chunk
        self.fault: InputError | None = None  # a row that is harmless only if no samples follow it

    def source(self) -> Source:
        usable = sorted(self.layout.numeric | self.clocks)
        usable = [index for index in usable if index < len(self.layout.names)]

        def read(columns: list[int], progress: Callable[[float], None]) -> Iterator[Block]:
            self.columns = [usable[column] for column in columns]
            for arrays in self._read(progress):
                yield from map(Block, columns, arrays)

        return Source(
            names=[self.layout.names[index] for index in usable],
            units=["s" if index in self.clocks else self.layout.units[index] for index in usable],
            head=lambda column: np.array(
                [self._value(row, usable[column]) for row in self.head], dtype=float
            ),
            read=read,
            rates=[stated_rate(self.layout.preamble, self._mark())] * len(usable),
            place=self._place,
            aliases=self.layout.aliases,
            empty=[name for index, name in enumerate(self.layout.names) if index not in usable],
        )

    def _learn_marks(self, rows: list[Row]) -> None:
        for index in self.layout.numeric:
            if not self.marks.get(index):
                self.marks[index] = decimal_marks(parse_number(row.cell(index)) for row in rows)

    def _mark(self, index: int = -1) -> str | None:
        """The decimal mark of a column, or else of the file."""
        return only(self.marks.get(index) or set().union(*self.marks.values()))

    def _chunks(self) -> Iterator[_Chunk]:
        line = self.head[0].line
        with open_text(self.file) as stream:
            for _ in range(line - 1):
                stream.readline()
            while text := stream.read(_CHUNK_CHARACTERS):
                rest = stream.readline(MAX_LINE_CHARACTERS + 1)
                text += rest
                lines = int(np.count_nonzero(np.frombuffer(text.encode(), np.uint8) == ord("\n")))
                check_limit(
                    f"{self.path}, line {line + lines}",
                    len(rest),
                    MAX_LINE_CHARACTERS,
                    "characters in a line",
                )
                yield _Chunk(line, text, stream.buffer.tell())
                line += lines

    def _read(self, progress: Callable[[float], None]) -> Iterator[list[np.ndarray]]:
        size, samples = self.file.stat().st_size, 0
        for chunk, parsed in self._parse_ahead():
            self.first_samples.append(samples)
            for arrays in [parsed] if parsed and not self.fault else self._parse(chunk.text, chunk.line):
                samples += len(arrays[0])
                yield arrays
            progress(chunk.bytes_read / size)
        if self.fault:
            log.warning(f"{self.fault}; left out, as no samples follow")

    def _parse_ahead(self) -> Iterator[tuple[_Chunk, list[np.ndarray] | None]]:
        """Each chunk, with Arrow's reading of it if there is one. Several are parsed at once."""
        waiting: deque[tuple[_Chunk, set[str], Future[list[np.ndarray] | None]]] = deque()
        chunks = self._chunks()
        with ThreadPoolExecutor(_THREADS) as pool:
            while True:
                marks = self._marks_in_use()
                for chunk in islice(chunks, _THREADS + 1 - len(waiting)):
                    waiting.append((chunk, marks, pool.submit(self._parse_quickly, chunk.text, marks)))
                if not waiting:
                    return
                chunk, assumed, parsing = waiting.popleft()
                yield chunk, parsing.result() if assumed == marks else None

    def _marks_in_use(self) -> set[str]:
        return {self._mark(index) or "." for index in self.columns}

    def _parse(self, text: str, line: int) -> Iterator[list[np.ndarray]]:
        """Halves a chunk that Arrow refuses, so that one odd line slows only its neighbours."""
        if not self.fault and (arrays := self._parse_quickly(with_exponents(text), self._marks_in_use())):
            yield arrays
        elif len(text) > _SMALLEST_HALVED and (middle := text.find("\n", len(text) // 2, -1) + 1):
            yield from self._parse(text[:middle], line)
            yield from self._parse(text[middle:], line + text.count("\n", 0, middle))
        else:
            samples = [values for _, values in self._parse_slowly(text, line)]
            yield list(np.array(samples, dtype=float).reshape(-1, len(self.columns)).T)

    def _parse_quickly(self, text: str, marks: set[str]) -> list[np.ndarray] | None:
        """The wanted columns, or None unless every line holds plain numbers."""
        if not (mark := only(marks)):
            return None
        if self.separator == SPACES:
            text = text.replace("\t", " ")
            while "  " in text:
                text = text.replace("  ", " ")
            text = text.replace("\n ", "\n").replace(" \n", "\n").strip(" ")
        types = {f"f{index}": self._type(index) for index in self.columns}
        # Nothing may follow the last column, or label a row where LabVIEW leaves the first cell empty.
        unlabelled = not self.head[0].cells[0] and 0 not in self.columns
        empty = {f"f{index}": pa.null() for index in (len(self.layout.names), *[0] * unlabelled)}
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(text.encode()),
                pyarrow.csv.ReadOptions(
                    autogenerate_column_names=True, use_threads=False, block_size=1 << 24
                ),
                pyarrow.csv.ParseOptions(delimiter=self.separator),
                pyarrow.csv.ConvertOptions(
                    column_types=types | empty,
                    include_columns=[*types, *empty],
                    include_missing_columns=True,
                    null_values=[""],
                    decimal_point=mark,
                ),
            )
        except pa.ArrowInvalid:
            return None
        if any(table[name].null_count for name in types):
            return None
        arrays = [_as_numbers(table[name].combine_chunks()) for name in types]
        return arrays if all(np.isfinite(array).all() for array in arrays) else None

    def _type(self, index: int) -> pa.DataType:
        if not (clock := _CLOCK.fullmatch(self.head[0].cell(index))):
            return pa.float64()
        return pa.timestamp("ns", "UTC" if clock["zone"] else None) if clock[1] else pa.time64("ns")

    def _parse_slowly(self, text: str, line: int) -> Iterator[tuple[int, list[float | None]]]:
        lines = [part + "\n" for part in text.split("\n")]
        check_limit(
            f"{self.path}, from line {line}",
            max(map(len, lines)) - 1,
            MAX_LINE_CHARACTERS,
            "characters in a line",
        )
        rows = sample_rows(lines, self.separator, self.path, line)
        self._learn_marks(rows)
        for row in rows:
            if self._is_remark(row):
                continue
            values = [self._value(row, index) for index in self.columns]
            if None not in values and not self.fault:
                self.layout.check_width(row, self.path)
                yield row.line, values
            elif self.fault and any(value is not None for value in values) and not self._is_summary(row):
                raise self.fault
            elif None in values:
                self.fault = self.fault or self._bad_cell(row, self.columns[values.index(None)])

    def _is_remark(self, row: Row) -> bool:
        """A comment or a repeated header, such as those between LabVIEW's segments or DynoWare's cycles."""
        first = row.cells[0]
        if self.layout.repeats_header(row) or re.match("#(?![A-Z/0]+[!?A])|```|:?---", first):
            return True
        return is_text(first) and any(first == earlier.cells[0] for earlier in self.layout.preamble)

    def _is_summary(self, row: Row) -> bool:
        return is_text(row.cells[0]) and 0 in self.layout.numeric

    def _value(self, row: Row, index: int) -> float | None:
        cell = row.cell(index)
        if index in self.clocks:
            try:
                moment = datetime.fromisoformat(f"1970-01-01 {cell}" if cell[2:3] == ":" else cell)
            except ValueError:
                return None
            return moment.replace(tzinfo=moment.tzinfo or UTC).timestamp()
        number = parse_number(cell)
        if number is None or (number.unit and unit_key(number.unit) != unit_key(self.layout.units[index])):
            return None
        return number.value(self._mark(index) or (None if "," in cell else "."))

    def _bad_cell(self, row: Row, index: int) -> InputError:
        cell, number = row.cell(index), parse_number(row.cell(index))
        if is_missing(cell):
            cause = "a sample is missing"
        elif number is None:
            cause = f"{cell[:40]!r} is not a number"
        else:
            cause = f"{cell!r} is not in the unit of its column" if number.unit else ambiguity(cell)
        return InputError(f"{self.path}, line {row.line}, column {self.layout.names[index]!r}: {cause}")

    def _place(self, sample: int) -> str:
        """Read again, because only a refusal needs a sample's line."""
        chunk = bisect.bisect_right(self.first_samples, sample) - 1
        line, text, _ = next(islice(self._chunks(), chunk, None))
        self.fault = None
        line, _ = next(islice(self._parse_slowly(text, line), sample - self.first_samples[chunk], None))
        return f"line {line}"


def _as_numbers(array: pa.Array) -> np.ndarray:
    """Clock times become seconds. Arrow's own conversion to NumPy would import pandas."""
    if array.type == pa.float64():
        return np.frombuffer(array.buffers()[1], np.float64, len(array))
    return np.frombuffer(array.buffers()[1], np.int64, len(array)) / 1e9
