"""How often the 95% intervals of MAP cover the mean of real AP distributions.

python benchmarks/interval_coverage.py
"""

from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
from scipy.stats import sem

import cidersim
from cidersim.intervals import bootstrap_means, map_interval, percentile_interval

POOL, TRIALS = 600, 4000
CELLS = [  # method, stage, form, n
    ("diffcorr", 3, "quadratic", 77),
    ("diffcorr", 1, "linear", 16),
    ("discordant", 1, "linear", 60),
    ("cider_linear", 1, "linear", 18),
    ("cider_gam", 3, "quadratic", 27),
    ("diffcorr", 1, "linear", 77),
    ("cider_gam", 3, "quadratic", 60),
    ("cider_linear", 1, "linear", 46),
]


def ap_distribution(method, stage, form, n):
    cell = [f"stage={stage}", f"form={form}", f"grid.n={n}", "grid.beta=0.774", "grid.sigma=0.774"]
    with TemporaryDirectory() as folder:
        settings = [f"comparator={method}", f"replicates={POOL}", f"output_dir={folder}", "jobs=1"]
        rows = cidersim.run(*cell, *settings, progress=False)
    return rows["ap"].fillna(rows["chance"]).to_numpy()


def coverage(pool, count):
    samples = np.random.default_rng(count).choice(pool, (TRIALS, count))
    intervals = {
        "bootstrap": percentile_interval(bootstrap_means(samples)),
        "shown": map_interval(samples.mean(axis=1), sem(samples, axis=1), count - 1, count),
    }
    return {
        f"{name}, {count}": np.mean((low <= pool.mean()) & (pool.mean() <= high))
        for name, (low, high) in intervals.items()
    }


if __name__ == "__main__":
    table = []
    for cell in CELLS:
        pool = ap_distribution(*cell)
        table.append({"cell": cell, "MAP": pool.mean()} | coverage(pool, 10) | coverage(pool, 50))
    print(pd.DataFrame(table).sort_values("MAP").round(3).to_string(index=False))
