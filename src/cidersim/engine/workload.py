"""What a worker does: draw a replicate, run each comparator on it, and return a row for each."""

import errno
import pickle
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
from threadpoolctl import threadpool_limits

from cidersim.engine.identity import seed_from
from cidersim.engine.sweep import Comparator, Sweep

Row = dict[str, Any]

_LONGEST_REASON = 500


class Task(NamedTuple):
    sweep: int
    design_id: str
    replicate: int
    comparators: tuple[int, ...]  # those that the store lacks


class Outcome(NamedTuple):
    task: Task
    rows: list[Row]
    seconds: float


def comparator_rng(replicate_seed: int, name: str) -> np.random.Generator:
    """A stream of the comparator's own, so that adding another changes nothing."""
    return np.random.default_rng(seed_from(replicate_seed, name))


@dataclass
class Workload:
    """Sent to each worker once, so that a task is only a few indices."""

    sweeps: Sequence[Sweep]
    needed: Sequence[Comparator]

    @staticmethod
    @lru_cache(maxsize=1)
    def ready(pickled: bytes) -> "Workload":
        workload: Workload = pickle.loads(pickled)
        workload.warm_up()
        return workload

    def warm_up(self) -> None:
        for comparator in self.needed:
            comparator.analysis.warm_up()
        # Last, as it reaches only loaded libraries. One thread also keeps sums in one order.
        threadpool_limits(1)

    def run(self, task: Task) -> Outcome:
        started = time.perf_counter()
        sweep = self.sweeps[task.sweep]
        cell = sweep.cells_by_id[task.design_id]
        seed = sweep.replicate_seed(cell, task.replicate)
        comparators = [sweep.comparators[index] for index in task.comparators]
        try:
            replicate = cell.design.draw(np.random.default_rng(seed))
        except Exception as error:
            results = [_failure(error, "while generating: ") | {"seconds": 0.0}] * len(comparators)
        else:
            results = [evaluate(comparator, replicate, seed) for comparator in comparators]
        key = {"design_id": task.design_id, "replicate": task.replicate, "replicate_seed": seed}
        rows = [
            key | {"method_id": comparator.id} | dict.fromkeys(comparator.metrics, np.nan) | result
            for comparator, result in zip(comparators, results, strict=True)
        ]
        return Outcome(task, rows, time.perf_counter() - started)


def evaluate(comparator: Comparator, replicate: Any, seed: int) -> Row:
    rng = comparator_rng(seed, comparator.name)
    started = time.perf_counter()
    result: Row
    try:
        metrics = comparator.analysis.evaluate(replicate, rng)
        result = {"status": "ok", "error": ""} | {k: float(v) for k, v in metrics.items()}
    except Exception as error:
        result = _failure(error)
    return result | {"seconds": time.perf_counter() - started}


def _failure(error: Exception, context: str = "") -> Row:
    if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOSPC:
        raise error  # the machine's fault, which must not be stored as the method's
    reason = f"{context}{type(error).__name__}: {error}"
    return {"status": "failed", "error": reason[:_LONGEST_REASON]}
