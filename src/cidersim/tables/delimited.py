"""Delimited text as users save it, streamed so that a large table is never held as text."""

import csv
import io
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, islice
from pathlib import Path

import pyarrow as pa

from cidersim.errors import UserError
from cidersim.tables.layout import find_layout

# Stands between a record's cells once their quotes are gone.
CELL_BREAK = "\x1f"
LINES_JUDGED = 200

Line = tuple[int, str]  # its number in the file, and its text


def require_file(path: Path) -> Path:
    if not path.is_file():
        raise UserError(f"{path} is not a file." if path.exists() else f"{path} does not exist.")
    return path


@contextmanager
def open_lines(path: Path) -> Iterator[Iterator[Line]]:
    """The lines of a UTF-8 file that are not blank, decompressed as its extension says."""
    if path.suffix.lower() in {".xlsx", ".xls", ".ods", ".h5ad", ".parquet", ".rds", ".zip"}:
        raise UserError(f"{path} is not a text table. Save it as CSV or tab-separated text.")
    require_file(path)
    try:
        with io.TextIOWrapper(pa.input_stream(path), encoding="utf-8-sig") as text:
            yield ((at, line.rstrip("\n")) for at, line in enumerate(text, 1) if not line.isspace())
    except UnicodeDecodeError:
        raise UserError(
            f"{path} is not UTF-8 text. Save it as UTF-8; if it is gzipped, end its name in .gz."
        ) from None
    except (OSError, csv.Error) as error:
        raise UserError(f"{path} is damaged, cut short or unreadable: {error}.") from None


class Delimited:
    """A table's header, and its records with `CELL_BREAK` between their cells."""

    def __init__(self, path: Path, lines: Iterator[Line]) -> None:
        self.path = path
        first = list(islice(lines, LINES_JUDGED))
        if len(first) < 2:
            raise UserError(f"{path} has no rows of data.")
        self.declared_shape = self._gct_shape(first[0][1], first[1][1])
        if self.declared_shape or first[0][1].startswith("sep="):
            first = first[2 if self.declared_shape else 1 :] or first
        layout = find_layout([text for _, text in first])
        self.delimiter = layout.delimiter
        self._lines = chain(first[layout.header_at :], lines)
        names = [name.strip() for name in self._record(*next(self._lines)).split(CELL_BREAK)]
        names[0] = names[0].lstrip("# ")
        self.header = [""] * layout.short_header + names
        while len(self.header) > 1 and not self.header[-1]:
            self.header.pop()

    def records(self, pad: bool = False) -> Iterator[Line]:
        """Each row at the header's width. A short one is an error, unless `pad` is set."""
        width = len(self.header)
        for number, line in self._lines:
            record = self._record(number, line)
            filled = record.rstrip(CELL_BREAK + " ")
            if not filled or (filled.startswith("#") and CELL_BREAK not in filled):
                continue
            cells = record.count(CELL_BREAK) + 1
            if cells != width:
                if record.startswith("#"):
                    continue
                used = filled.count(CELL_BREAK) + 1
                if used > width or (cells < width and not pad):
                    cause = "cut short" if cells < width else "using its delimiter inside a value"
                    raise UserError(
                        f"{self.path}, line {number}: {cells} fields under a header of {width}. "
                        f"Is the file {cause}?"
                    )
                record = filled + CELL_BREAK * (width - used)
            yield number, record

    def _record(self, number: int, line: str) -> str:
        if self.delimiter == " ":
            line = line.strip()
        elif '"' not in line:
            return line.replace(self.delimiter, CELL_BREAK)
        # The csv module is slow on thousands of numbers, so it gets only the quoted part.
        end = line.find(self.delimiter, line.rfind('"') + 1)
        if end < 0 or line.count('"') % 2:
            end = len(line)
        continued = chain([line[:end]], ("\n" + text for _, text in self._lines))
        reader = csv.reader(continued, delimiter=self.delimiter, skipinitialspace=True, strict=True)
        try:
            cells = next(reader) or [""]
        except csv.Error:
            raise UserError(f"{self.path}, line {number}: a quotation mark is unpaired.") from None
        rest = line[end:].split() if self.delimiter == " " else []
        tail = "" if self.delimiter == " " else line[end:].replace(self.delimiter, CELL_BREAK)
        return CELL_BREAK.join(cells + rest) + tail

    def _gct_shape(self, version: str, counts: str) -> tuple[int, int] | None:
        """The rows and samples that a GCT file says it has."""
        version = version.strip('\t,;" ')
        if version == "#1.3":
            raise UserError(f"{self.path} is GCT 1.3. Save it as GCT 1.2 or as a plain table.")
        sizes = counts.translate(str.maketrans(',;"', "   ")).split()
        if version == "#1.2" and len(sizes) == 2 and all(map(str.isdecimal, sizes)):
            return int(sizes[0]), int(sizes[1])
        return None
