"""Running a study from Python."""

from pathlib import Path

import pandas as pd

from cidersim.engine.configs import compose_sweeps
from cidersim.engine.planning import plan_runs
from cidersim.engine.results import read_results


def run(
    *overrides: str, config_dir: str | Path | None = None, progress: bool = True
) -> pd.DataFrame:
    """Run what the command line's overrides describe, and return its rows, as `load_results` does.

    Comma-separated values are swept. The rows are stored, but no report or MLflow run is written.
    """
    folder = None if config_dir is None else Path(config_dir)
    frames = []
    for each in plan_runs(compose_sweeps(overrides, multirun=True, config_dir=folder)):
        each.compute(progress)
        studies = read_results(each.output_dir).values()
        frames += [results.asked_for(each.sweeps).plain_rows() for results in studies]
    return pd.concat([frame for frame in frames if len(frame)], ignore_index=True)
