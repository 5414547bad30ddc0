"""Lists of genes, and the rows of a matrix that they name."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from os import PathLike
from pathlib import Path

import numpy as np
import pandas as pd

from cidersim.errors import UserError
from cidersim.tables.delimited import LINES_JUDGED, open_lines
from cidersim.tables.headings import SYMBOL_HEADINGS, names_genes, plain
from cidersim.tables.layout import find_delimiter, split_line
from cidersim.tables.matrix import Matrix, as_text
from cidersim.tables.numbers import counts_rows
from cidersim.tables.samples import as_table, read_table

# Only Ensembl's: the .7 of a symbol such as RP11-34P13.7 is part of the name.
_VERSIONED = re.compile(r"(ENS[A-Z]*\d+)\.\d+(_PAR_Y|)")
_IS_TF = "istf"  # the column of the Lambert catalogue, which also lists genes that are not TFs


@dataclass(frozen=True)
class GeneList:
    genes: list[tuple[str, ...]]  # each gene's names, in the order to try them
    name: str  # what messages call it


@dataclass(frozen=True, eq=False)
class Found:
    rows: np.ndarray  # of the matrix, ascending
    absent: list[str]


def as_gene_list(source: str | PathLike | pd.DataFrame | Iterable, name: str) -> GeneList:
    """A file, a DataFrame or the ids themselves. `name` is for messages."""
    if isinstance(source, str | PathLike):
        path = Path(source).expanduser()
        name, genes = str(path), _read_genes(path)
    elif isinstance(source, pd.DataFrame):
        genes = _genes_of_table(as_table(source, name).cells)
    else:
        genes = [(gene,) for gene in as_text(source)]
    genes = list(dict.fromkeys(tuple(filter(None, names)) for names in genes if any(names)))
    if not genes:
        raise UserError(f"{name} lists no genes.")
    return GeneList(genes, name)


def check_catalogue(path: Path) -> None:
    """Refuse a file that is not laid out as the Lambert catalogue."""
    if _IS_TF not in map(plain, read_table(path).cells):
        raise UserError(f"{path} has no column 'Is TF?'.")


def find_genes(listed: GeneList, matrix: Matrix) -> Found:
    """The rows that the list names, by id or else by symbol. Ensembl versions are ignored."""
    rows_named = _rows_by_name(matrix)
    rows: set[int] = set()
    absent, at_odds = [], []
    for names in listed.genes:
        known = [rows_named[key] for key in map(unversioned, names) if key in rows_named]
        if known:
            rows.update(known[0])
            if any(set(known[0]).isdisjoint(other) for other in known):
                at_odds.append(names)
        else:
            absent.append(names[0])
    if not rows:
        raise UserError(
            f"{listed.name} and {matrix.name} share no gene: the first has {absent[0]!r}, "
            f"the second has {matrix.row_ids[0]!r}."
        )
    # A few are expected, as symbols get reassigned.
    if 4 * len(at_odds) > len(listed.genes) - len(absent):
        raise UserError(
            f"{listed.name} has different genes on one line, such as {', '.join(at_odds[0])}. "
            "List one gene on each line."
        )
    return Found(np.array(sorted(rows)), absent)


def with_genes_as_rows(matrix: Matrix, listed: GeneList) -> Matrix:
    """Where there is no sample table, the gene ids tell which way round the matrix is."""
    names = {unversioned(name) for gene in listed.genes for name in gene}
    in_columns = len(names.intersection(map(unversioned, matrix.column_ids)))
    return matrix.transposed() if in_columns > len(names & _rows_by_name(matrix).keys()) else matrix


def symbols(matrix: Matrix) -> list[str] | None:
    by_heading = {plain(heading): cells for heading, cells in matrix.annotations.items()}
    return next((by_heading[key] for key in SYMBOL_HEADINGS if key in by_heading), None)


def unversioned(gene: str) -> str:
    found = _VERSIONED.fullmatch(gene)
    return found[1] + found[2] if found else gene


def _rows_by_name(matrix: Matrix) -> dict[str, list[int]]:
    by_id, by_alias = defaultdict(list), defaultdict(list)
    aliases = [cells for heading, cells in matrix.annotations.items() if names_genes(heading)]
    for row, (gene, *others) in enumerate(zip(matrix.row_ids, *aliases, strict=True)):
        by_id[unversioned(gene)].append(row)
        # A _PAR_Y twin shares its symbol with the copy on X, to which the reads are assigned.
        for alias in [] if gene.endswith("_PAR_Y") else others:
            by_alias[unversioned(alias)].append(row)
    return {**by_alias, **by_id}


def _read_genes(path: Path) -> list[tuple[str, ...]]:
    with open_lines(path) as numbered:
        lines = [text.strip(" ") for _, text in numbered if not text.lstrip(' "').startswith("#")]
        delimiter = find_delimiter(lines[:LINES_JUDGED])
        rows = [list(filter(None, split_line(line, delimiter))) for line in lines]
    rows = list(filter(None, rows))
    headers = [at for at, row in enumerate(rows[:10]) if any(map(_is_heading, row))]
    if headers and any(len(row) > 1 for row in rows[headers[0] :]):
        return _genes_of_table(read_table(path).cells)
    rows = [row for at, row in enumerate(rows) if at not in headers]
    wide = [row for row in rows if len(row) > 1]
    if wide and counts_rows([row[0] for row in wide]):
        return [tuple(row[1:]) for row in wide]
    if len(rows) == 1:
        return [(cell,) for cell in rows[0]]
    # Without a header, a line is one gene under one or more names, or one name with spaces.
    return [(" ".join(row), *row) if delimiter == " " else tuple(row) for row in rows]


def _is_heading(cell: str) -> bool:
    # Three human genes have symbols that read as headings.
    return cell not in ("TF", "TG", "IDS") and (names_genes(cell) or plain(cell) == _IS_TF)


def _genes_of_table(table: pd.DataFrame) -> list[tuple[str, ...]]:
    for at in np.flatnonzero([plain(heading) == _IS_TF for heading in table]):
        table = table[table.iloc[:, at].str.lower().isin(["yes", "true", "1"])]
    named = [at for at, heading in enumerate(table) if names_genes(heading)]
    return list(table.iloc[:, named or slice(None)].itertuples(index=False, name=None))
