"""Resume, report and MLflow on a store of 6 million rows: the whole benchmark on the full grid.

python benchmarks/store_scale.py

The rows are random numbers under the real ids, as computing them would take days.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from command_speed import CIDERSIM, measure

from cidersim.engine.configs import compose_sweeps
from cidersim.engine.planning import plan_sweep
from cidersim.engine.store import Store

EXPERIMENT = ["experiment=paper_r50", "grid=full", "data=blood_like"]
METRICS = ["ap", "auroc", "unscored", "type1_error", "power", "fdp", "seconds"]
RESUME = "import sys; from cidersim.engine.configs import *; from cidersim.engine.planning import *"
RESUME += "; plan_runs(compose_sweeps(sys.argv[1:]))[0].compute()"


def fill(folder):
    sweeps = list(map(plan_sweep, compose_sweeps([*EXPERIMENT, f"output_dir={folder}"])))
    store, rng = Store(folder), np.random.default_rng(0)
    run_id = store.record_run(sweeps)
    for sweep in sweeps:
        keys = [list(sweep.cells_by_id), [m.id for m in sweep.comparators], range(sweep.replicates)]
        index = pd.MultiIndex.from_product(keys, names=["design_id", "method_id", "replicate"])
        rows = pd.DataFrame(rng.random((len(index), len(METRICS))), index, METRICS).reset_index()
        seeds = rng.integers(2**62, size=len(rows))
        rows = rows.assign(replicate_seed=seeds, status="ok", error="", run_id=run_id)
        store.append(rows.sample(frac=1, random_state=0))


if __name__ == "__main__":
    if sys.argv[1:]:
        fill(sys.argv[1])
        sys.exit()
    with TemporaryDirectory() as folder:
        measure("filling the store", [sys.executable, Path(__file__).resolve(), folder], folder)
        resume = [sys.executable, "-c", RESUME, *EXPERIMENT, f"output_dir={folder}"]
        measure("a resume, until it knows what is missing", resume, folder)
        measure("report", [*CIDERSIM, "report", folder], folder)
        measure("track", [*CIDERSIM, "track", folder], folder)
