"""Species abundances from MetaPhlAn's merged tables, or from any table of species and samples."""

import re
from dataclasses import dataclass, replace

import numpy as np

from cidersim.errors import UserError
from cidersim.tables.headings import plain
from cidersim.tables.matrix import Matrix
from cidersim.tables.numbers import is_number
from cidersim.tables.samples import Table, match_samples, refuse_duplicates

# R turns the | of a lineage into a full stop, and other tools write a semicolon.
_RANK = re.compile(r"(?:^|[|;.]\s*)([dkpcofgst])__")
_SPECIES_HEADINGS = {"cladename", "clade", "species", "taxon", "taxonomy", "feature"}
_NOT_SPECIES = {"unknown", "unclassified", "unmapped", "unassigned", "total", "sum"}
# MetaPhlAn names a merged column after its file.
_FILE_SUFFIX = re.compile(
    r"([._](taxonomic|profiled?|metagenome|metaphlan\d?|bugs_list|txt|tsv))+$", re.IGNORECASE
)


@dataclass(frozen=True, eq=False)
class Profiles:
    abundance: np.ndarray  # (samples, species), in the table's own units
    species: list[str]  # sorted
    samples: Table  # indexed by id, in the rows' order
    left_out: dict[str, int]  # what was dropped → how many


def species_profiles(matrix: Matrix, table: Table) -> Profiles:
    """Each species once, for the samples that both tables hold and that are not empty."""
    names = [heading for heading in matrix.annotations if plain(heading) in _SPECIES_HEADINGS]
    if names and all(map(is_number, matrix.row_ids)):
        raise UserError(f"{matrix.name}: make {names[0]!r} its first column.")
    matched = match_samples(_without_file_suffixes(matrix, table), table)
    clades = matched.matrix
    rows_of = _species_rows(clades, {plain(heading) for heading in table.cells.columns})
    species = sorted(rows_of)
    abundance = np.array([clades.values[rows_of[name]].sum(axis=0) for name in species]).T
    _refuse_non_abundances(abundance, species, clades)
    filled = abundance.any(axis=1)
    if not filled.any():
        raise UserError(f"{matrix.name}: every sample's species are all zero.")
    left_out = {
        "rows that are not species": len(clades.row_ids) - sum(map(len, rows_of.values())),
        "empty samples": int(np.sum(~filled)),
        "samples without a row in the sample table": matched.only_in_matrix,
        "rows of the sample table without a profile": matched.only_in_table,
    }
    samples = replace(matched.samples, cells=matched.samples.cells[filled])
    return Profiles(abundance[filled], species, samples, left_out)


def _without_file_suffixes(matrix: Matrix, table: Table) -> Matrix:
    known = set(table.cells.to_numpy().ravel())

    def as_known(name: str) -> str:
        bare = _FILE_SUFFIX.sub("", name)
        return bare if bare in known and name not in known else name

    rows, columns = (list(map(as_known, ids)) for ids in (matrix.row_ids, matrix.column_ids))
    return replace(matrix, row_ids=rows, column_ids=columns)


def _species_rows(clades: Matrix, sample_headings: set[str]) -> dict[str, list[int]]:
    """Each species' own row or, if it has none, the rows of its strains."""
    lineages = [_lineage(clade) for clade in clades.row_ids]
    own: list[tuple[str, int]] = []
    strains: dict[str, list[int]] = {}
    if not any(lineages):
        others = _NOT_SPECIES | sample_headings - {""}
        own = [(name, row) for row, name in enumerate(clades.row_ids) if plain(name) not in others]
    for row, lineage in enumerate(lineages):
        if lineage.get("s") and "t" in lineage:
            strains.setdefault(lineage["s"], []).append(row)
        elif lineage.get("s"):
            own.append((lineage["s"], row))
    if any(not name for name, _ in own):
        raise UserError(f"{clades.name} has abundances without a species' name.")
    refuse_duplicates([name for name, _ in own], "species", clades.name)
    strain_ids = [clades.row_ids[row] for rows in strains.values() for row in rows]
    refuse_duplicates(strain_ids, "strain", clades.name)
    if not own and not strains:
        raise UserError(f"{clades.name} has no species (s__). Its last is {clades.row_ids[-1]!r}.")
    return strains | {name: [row] for name, row in own}


def _lineage(clade: str) -> dict[str, str]:
    """Rank letter → name; empty for a plain name."""
    parts = _RANK.split(clade)
    return dict(zip(parts[1::2], parts[2::2], strict=True))


def _refuse_non_abundances(abundance: np.ndarray, species: list[str], clades: Matrix) -> None:
    wrong = ~(np.isfinite(abundance) & (abundance >= 0))
    if wrong.any():
        sample, column = np.argwhere(wrong)[0]
        value = abundance[sample, column]
        fault = (
            "is missing. Write 0 where a species was not detected"
            if np.isnan(value)
            else f"is {value:g}. Give percentages, fractions or counts, not their logarithms"
        )
        where = f"{species[column]!r} in sample {clades.column_ids[sample]!r}"
        raise UserError(f"{clades.name}: {where} {fault}.")
