"""Methods side by side on the same cells, and their means with intervals."""

from dataclasses import dataclass, replace
from functools import cached_property
from itertools import combinations

import numpy as np
import pandas as pd

from cidersim.engine.results import Results, StoredSweep
from cidersim.intervals import bootstrap_means, map_interval, percentile_interval, t_interval

from .naming import ORACLE, ShownMethod, shown_methods, sweep_titles

CELL = ["n", "beta", "sigma"]
TESTING = ["type1_error", "power", "fdp"]
_METRICS = ["ap", "auroc", "seconds", "unscored", *TESTING]


@dataclass(frozen=True)
class Comparison:
    """The part of one sweep in which every size and method has the same β × σ cells.

    Only there is a mean over β and σ the same mean for every point of every curve.
    """

    sweep: StoredSweep
    title: str
    methods: dict[str, ShownMethod]  # by label
    rows: pd.DataFrame  # `method` holds the labels

    @property
    def chance(self) -> float:
        return float(self.sweep.labels["chance"])

    @cached_property
    def effects(self) -> pd.DataFrame:
        return self.rows[["beta", "sigma"]].drop_duplicates()

    @cached_property
    def contenders(self) -> list[str]:
        return [label for label, method in self.methods.items() if method.name != ORACLE]

    @cached_property
    def ap(self) -> pd.DataFrame:
        """(cell and replicate) × method. A failure counts at chance, so that it never helps."""
        counted = self.rows["ap"].where(self.rows["status"] == "ok", self.chance)
        return self._side_by_side(counted)

    @cached_property
    def by_cell(self) -> pd.DataFrame:
        ids = self.rows.groupby([*CELL, "method"], observed=True)[["design_id", "method_id"]]
        return self._summary(CELL).join(ids.first(), on=[*CELL, "method"])

    @cached_property
    def by_size(self) -> pd.DataFrame:
        return self._summary(["n"])

    @cached_property
    def type1_by_size(self) -> pd.DataFrame:
        means = mean_over_cells(self._side_by_side(self.rows["type1_error"]), ["n"])
        means["low"], means["high"] = t_interval(means["mean"], means["error"], means["df"])
        return means

    def on_shared_cells(self) -> "Comparison | None":
        """Only the sizes at which every method ran."""
        methods_at = self.rows.groupby("n")["method"].transform("nunique")
        shared = methods_at == len(self.methods)
        if not shared.any():
            return None
        return self if shared.all() else replace(self, rows=self.rows[shared])

    def differences(self, by: list[str]) -> pd.DataFrame:
        """Paired differences in AP, `method` less `versus`, for every two methods both ways."""
        pairs = list(combinations(self.methods, 2))
        paired = pd.DataFrame({i: self.ap[a] - self.ap[b] for i, (a, b) in enumerate(pairs)})
        means = mean_over_cells(paired, by)
        first, second = np.array(pairs, dtype=object)[means.pop("method").to_numpy(int)].T
        one_way = means.assign(method=first, versus=second)
        other_way = means.assign(method=second, versus=first, mean=-means["mean"])
        both = pd.concat([one_way, other_way], ignore_index=True)
        both["low"], both["high"] = t_interval(both["mean"], both["error"], both["df"])
        both = both.rename(columns={"mean": "difference"})
        return both[[*by, "method", "versus", "difference", "low", "high", "replicates"]]

    @cached_property
    def differences_by_size(self) -> pd.DataFrame:
        return self.differences(["n"])

    def _side_by_side(self, values: pd.Series) -> pd.DataFrame:
        index = pd.MultiIndex.from_frame(self.rows[[*CELL, "replicate", "method"]])
        wide = values.set_axis(index).unstack("method")
        return wide.set_axis(list(wide.columns), axis=1)[list(self.methods)]

    @cached_property
    def _resampled(self) -> pd.DataFrame:
        """(method and cell) × bootstrap resample."""
        by_replicate = {label: self.ap[label].unstack("replicate") for label in self.methods}
        stacked = pd.concat(by_replicate, names=["method"]).dropna(how="all")
        return pd.DataFrame(bootstrap_means(stacked.to_numpy()), stacked.index)

    def _summary(self, by: list[str]) -> pd.DataFrame:
        keys = [*by, "method"]
        table = mean_over_cells(self.ap, by).rename(columns={"mean": "map"}).set_index(keys)
        count = table["replicates"]
        df = count - table["cells"]  # cells at 0 or 1 would starve Satterthwaite's estimate
        table["low"], table["high"] = map_interval(table["map"], table["error"], df, count)
        resampled = self._resampled.groupby(keys).mean().reindex(table.index).to_numpy()
        table["bootstrap_low"], table["bootstrap_high"] = percentile_interval(resampled)
        groups = self.rows.groupby(keys, observed=True)
        table["failures"] = table["replicates"] - groups["ap"].count()
        cells = self.rows.groupby([*CELL, "method"], observed=True)[_METRICS].mean()
        others = (
            cells.groupby(keys, observed=True).mean().rename(columns={"ap": "map_of_successes"})
        )
        table = table.drop(columns="df").rename(columns={"error": "standard_error"})
        return table.join(others).reset_index()


def mean_over_cells(wide: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """Each column's mean, with equal weight on the cells that share the coordinates `by`.

    The standard error adds up the cells' own, with Satterthwaite's degrees of freedom.
    """
    cells = wide.groupby(CELL)
    count = cells.count()
    variance = cells.var() / count
    parts = {
        "mean": cells.mean(),
        "cells": count > 0,
        "replicates": count,
        "lone": count == 1,
        "variance": variance,
        "variance_noise": variance**2 / (count - 1),
    }
    groups = by or np.zeros(len(count))
    sums = pd.DataFrame(
        {
            name: part.groupby(groups).sum().rename_axis(columns="method").stack(future_stack=True)
            for name, part in parts.items()
        }
    ).query("cells > 0")
    table = sums[["cells", "replicates"]].assign(
        mean=sums["mean"] / sums["cells"],
        error=np.sqrt(sums["variance"].where(sums["lone"] == 0)) / sums["cells"],
        df=(sums["variance"] ** 2 / sums["variance_noise"]).fillna(
            sums["replicates"] - sums["cells"]
        ),
    )
    return table.reset_index()[[*by, "method", "mean", "error", "df", "cells", "replicates"]]


def comparisons(results: Results) -> list[Comparison]:
    shown = shown_methods(results)
    present = set(results.rows["sweep_id"].unique())
    titles = sweep_titles([sweep for sweep in results.sweeps.values() if sweep.id in present])
    found = []
    for sweep, rows in results.by_sweep():
        kept = [*CELL, "replicate", "status", "error", "replicate_seed", "design_id", "method_id"]
        rows = rows.reindex(columns=[*kept, *_METRICS])
        labels = {key: method.label for key, method in shown.items()}
        rows["method"] = rows["method_id"].cat.remove_unused_categories().map(labels)
        parts = _balanced_parts(rows)
        for part in parts:
            ids = set(part["method_id"].unique())
            methods = {method.label: method for key, method in shown.items() if key in ids}
            title = titles[sweep.id] + (f", {effects_in_words(part)}" if len(parts) > 1 else "")
            found.append(Comparison(sweep, title, methods, part))
    return sorted(found, key=lambda each: [each.sweep.labels[k] for k in ("stage", "form", "sep")])


def effects_in_words(rows: pd.DataFrame) -> str:
    effects = rows[["beta", "sigma"]].drop_duplicates()
    if len(effects) > 1:
        return f"mean over {len(effects)} β × σ cells"
    return "β = {:g}, σ = {:g}".format(*effects.iloc[0])


def _balanced_parts(rows: pd.DataFrame) -> list[pd.DataFrame]:
    """Several runs in one folder may have covered different cells."""
    effect = rows.groupby(["beta", "sigma"]).ngroup().to_numpy()
    point = rows.groupby(["n", "method"], observed=True).ngroup().to_numpy()
    covered = np.zeros((point.max() + 1, effect.max() + 1), dtype=bool)
    covered[point, effect] = True
    patterns = sorted(np.unique(covered, axis=0), key=np.sum, reverse=True)
    return [rows[cells[effect] & covered[:, cells].all(axis=1)[point]] for cells in patterns]
