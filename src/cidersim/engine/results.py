"""Stored rows, joined with the designs and methods that they came from."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from cidersim.engine.store import Store
from cidersim.engine.sweep import Sweep
from cidersim.errors import UserError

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
        text = dict.fromkeys(self.rows.select_dtypes("category"), object)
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

    def by_study(self) -> Iterator[tuple[str, "Results"]]:
        for study in self.rows["study"].unique():
            yield study, self.where(self.rows["study"] == study)

    def by_sweep(self) -> Iterator[tuple[StoredSweep, pd.DataFrame]]:
        """Each sweep with its rows, in the order in which they first ran."""
        positions = self.rows.groupby("sweep_id", observed=True).indices
        for sweep in self.sweeps.values():
            if sweep.id in positions:
                yield sweep, self.rows.iloc[positions[sweep.id]]


def read_results(output_dir: str | Path, superseded: bool = False) -> Results:
    store = Store(output_dir)
    rows, runs = store.rows(), store.runs()  # in this order, so that every row has its record
    if rows.empty:
        raise UserError(f"{output_dir} holds no results. Give the output_dir of a run.")
    sweeps, designs, methods = _catalogue(runs)
    if not rows["run_id"].isin([run["id"] for run in runs]).all():
        raise UserError(f"{store.folder / 'runs'} lacks the records of some rows. Restore them.")
    for column, table in (("design_id", designs), ("method_id", methods)):
        rows[column] = rows[column].cat.set_categories(table.index)
    if not superseded:
        rows = _latest_versions(rows, designs, methods)
    codes = [rows[column].cat.codes for column in ("method_id", "design_id")]
    rows = rows.take(np.lexsort((codes[0], rows["replicate"], codes[1])))
    rows.index = pd.RangeIndex(len(rows))

    versions = pd.DataFrame({"version": {run["id"]: run["versions"]["cidersim"] for run in runs}})
    columns = (
        _look_up(designs.drop(columns=["key", "asked"]), rows["design_id"])
        | {"replicate": rows["replicate"]}
        | _look_up(methods[["method"]], rows["method_id"])
        | dict(rows.items())
        | _look_up(versions.loc[rows["run_id"].cat.categories], rows["run_id"])
    )
    order = [name for name in columns if name not in _PROVENANCE] + _PROVENANCE
    joined = pd.DataFrame({name: columns[name] for name in order}, copy=False)
    return Results(joined, sweeps, methods["settings"].to_dict())


def load_results(output_dir: str | Path, superseded: bool = False) -> pd.DataFrame:
    """A row for each replicate and method stored in `output_dir`.

    Where a cell was computed again after its code changed, only the newer rows are returned,
    unless `superseded` is true.
    """
    return read_results(output_dir, superseded).plain_rows()


def _catalogue(
    runs: list[dict[str, Any]],
) -> tuple[dict[str, StoredSweep], pd.DataFrame, pd.DataFrame]:
    """Sweeps, designs and methods by id. `asked` is the last run that named each."""
    sweeps, designs, methods = {}, {}, {}
    for asked, run in enumerate(runs):
        for sweep in run["sweeps"]:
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
    return sweeps, tables[0], tables[1]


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
