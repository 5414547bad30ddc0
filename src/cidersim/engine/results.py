"""Stored rows, joined with the designs and methods that they came from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from cidersim.engine.store import Store
from cidersim.engine.sweep import Sweep
from cidersim.errors import UserError

_OUTCOME = ["seconds", "status", "error"]
_PROVENANCE = ["replicate_seed", "design_id", "method_id", "sweep_id", "run_id", "version"]


@dataclass(frozen=True)
class StoredSweep:
    id: str
    study: str
    name: str
    labels: dict[str, Any]
    settings: dict[str, Any]
    seed: int
    config: dict[str, Any]  # of the latest run
    details: dict[str, Any]
    coordinates: list[str]  # the columns that tell its cells apart


@dataclass(frozen=True)
class Results:
    """`rows` has a row for each replicate and method. Its text columns are categorical."""

    rows: pd.DataFrame
    sweeps: dict[str, StoredSweep]
    method_settings: dict[str, dict[str, Any]]  # by method_id

    def plain_rows(self) -> pd.DataFrame:
        """With ordinary text columns, which group and filter as users expect."""
        categorical = self.rows.select_dtypes("category").items()
        text = {name: column.cat.categories.dtype for name, column in categorical}
        return self.rows.astype(text).reset_index(drop=True)

    def where(self, keep: "pd.Series | np.ndarray") -> "Results":
        return self if keep.all() else replace(self, rows=self.rows[keep])

    def asked_for(self, sweeps: Sequence[Sweep]) -> "Results":
        """Without what other runs left in the same folder."""
        rows = self.rows
        keep = np.zeros(len(rows), dtype=bool)
        for sweep in sweeps:
            keep |= (
                rows["design_id"].isin(list(sweep.cells_by_id))
                & rows["method_id"].isin([method.id for method in sweep.comparators])
                & (rows["replicate"] < sweep.replicates)
            ).to_numpy()
        return self.where(keep)

    def by_sweep(self) -> Iterator[tuple[StoredSweep, pd.DataFrame]]:
        """Each sweep with its rows, in the order in which they first ran."""
        positions = self.rows.groupby("sweep_id", observed=True).indices
        for sweep in self.sweeps.values():
            if sweep.id in positions:
                yield sweep, self.rows.iloc[positions[sweep.id]]


class _Catalogue(NamedTuple):
    """What the run records say of one study, by id. `asked` is the last run that named each."""

    sweeps: dict[str, StoredSweep]
    designs: pd.DataFrame
    methods: pd.DataFrame
    versions: pd.DataFrame  # by run


def read_results(output_dir: str | Path, superseded: bool = False) -> dict[str, Results]:
    """By study, as each has labels and metrics of its own."""
    store = Store(output_dir)
    rows, runs = store.rows(), store.runs()  # in this order, so that every row has its record
    if rows.empty:
        raise UserError(f"{output_dir} holds no results. Give the output_dir of a run.")
    if not rows["run_id"].isin([run["id"] for run in runs]).all():
        raise UserError(f"{store.folder / 'runs'} lacks the records of some rows. Restore them.")
    found = {}
    for study in dict.fromkeys(sweep["study"] for run in runs for sweep in run["sweeps"]):
        catalogue = _catalogue(runs, study)
        ours = rows["design_id"].isin(catalogue.designs.index)
        if ours.any():
            part = rows if ours.all() else rows[ours].dropna(axis=1, how="all")
            found[study] = _join(part.copy(deep=False), catalogue, superseded)
    return found


def _join(rows: pd.DataFrame, catalogue: _Catalogue, superseded: bool) -> Results:
    sweeps, designs, methods, versions = catalogue
    for column, table in (("design_id", designs), ("method_id", methods)):
        rows[column] = rows[column].cat.set_categories(table.index)
    if not superseded:
        rows = _latest_versions(rows, designs, methods)
    codes = [rows[column].cat.codes for column in ("method_id", "design_id")]
    rows = rows.take(np.lexsort((codes[0], rows["replicate"], codes[1])))
    rows.index = pd.RangeIndex(len(rows))

    columns = (
        _look_up(designs.drop(columns=["key", "asked"]), rows["design_id"])
        | {"replicate": rows["replicate"]}
        | _look_up(methods[["method"]], rows["method_id"])
        | dict(rows.items())
        | _look_up(versions.loc[rows["run_id"].cat.categories], rows["run_id"])
    )
    last = [*_OUTCOME, *_PROVENANCE]
    order = [name for name in columns if name not in last] + last
    joined = pd.DataFrame({name: columns[name] for name in order}, copy=False)
    return Results(joined, sweeps, methods["settings"].to_dict())


def load_results(output_dir: str | Path, superseded: bool = False) -> pd.DataFrame:
    """A row for each replicate and method stored in `output_dir`.

    Where a cell was computed again after its code changed, only the newer rows are returned,
    unless `superseded` is true.
    """
    studies = read_results(output_dir, superseded).values()
    return pd.concat([results.plain_rows() for results in studies], ignore_index=True)


def _catalogue(runs: list[dict[str, Any]], study: str) -> _Catalogue:
    sweeps, designs, methods = {}, {}, {}
    for asked, run in enumerate(runs):
        for sweep in (each for each in run["sweeps"] if each["study"] == study):
            names = ["id", "study", "name", "labels", "settings", "seed", "config", "details"]
            coordinates = list(next(iter(sweep["cells"].values())))
            sweeps[sweep["id"]] = StoredSweep(
                **{k: sweep[k] for k in names}, coordinates=coordinates
            )
            shared = {"seed": sweep["seed"], "sweep_id": sweep["id"], "asked": asked}
            for design_id, cell in sweep["cells"].items():
                labels = {"study": sweep["study"]} | sweep["labels"] | cell
                designs[design_id] = (
                    labels | shared | {"key": f"{sweep['key']} {sorted(cell.items())}"}
                )
            for method in sweep["methods"]:
                methods[method["id"]] = method | {"method": method["name"], "asked": asked}
    tables = [pd.DataFrame(list(found.values()), list(found)) for found in (designs, methods)]
    versions = pd.DataFrame({"version": {run["id"]: run["versions"]["cidersim"] for run in runs}})
    return _Catalogue(sweeps, tables[0], tables[1], versions)


def _latest_versions(
    rows: pd.DataFrame, designs: pd.DataFrame, methods: pd.DataFrame
) -> pd.DataFrame:
    if designs["key"].is_unique and methods["key"].is_unique:
        return rows
    design = _look_up(designs[["key", "asked"]], rows["design_id"])
    method = _look_up(methods[["key", "asked"]], rows["method_id"])
    recency = pd.Series(design["asked"] * (methods["asked"].max() + 1) + method["asked"])
    latest = recency.groupby([design["key"], method["key"]], observed=True).transform("max")
    return rows[(recency == latest).to_numpy()]


def _look_up(table: pd.DataFrame, ids: pd.Series) -> dict[str, Any]:
    """The table's columns for each id. Its rows are in the order of the ids' categories."""
    codes = ids.cat.codes.to_numpy()
    return {
        str(name): column.to_numpy()[codes]
        if pd.api.types.is_numeric_dtype(column)
        else pd.Categorical(column, column.dropna().unique())[codes]
        for name, column in table.items()
    }
