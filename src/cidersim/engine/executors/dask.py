"""A Dask cluster: started here, reached by address, or queued on SLURM."""

import logging
import pickle
from collections.abc import Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, field
from importlib.util import find_spec
from itertools import islice
from typing import Any

from joblib import cpu_count

from cidersim.engine.workload import Outcome, Task, Workload
from cidersim.errors import UserError

_BATCH_SECONDS = 2.0  # long enough to spare the scheduler, short enough to lose little
_BATCHES_PER_WORKER = 3
_CONNECT_SECONDS = 10


@dataclass
class DaskExecutor:
    jobs: int | None = None  # local workers, or SLURM jobs
    address: str | None = None
    slurm: dict[str, Any] = field(default_factory=dict)  # arguments of `SLURMCluster`

    def __post_init__(self) -> None:
        if not (find_spec("distributed") and find_spec("dask_jobqueue")):
            raise UserError("executor=dask needs the dask extra: pip install '.[dask]'.")
        self._threads = 1

    def workers(self) -> int:
        return self._threads

    def run(self, workload: Workload, tasks: Sequence[Task]) -> Generator[Outcome, None, None]:
        from distributed import KilledWorker, as_completed

        with self._client() as client:
            # A task's result, unlike scattered data, is remade when the worker holding it dies.
            shared = client.submit(bytes, pickle.dumps(workload), pure=False)
            waiting, running = iter(tasks), as_completed(loop=client.loop)
            finished, seconds, batch_size = 0, 0.0, 1
            while True:
                self._threads = max(1, sum(client.nthreads().values()))
                slots = _BATCHES_PER_WORKER * self._threads
                batch_size = max(1, min(batch_size, (len(tasks) - finished) // slots))
                while running.count() < slots and (batch := list(islice(waiting, batch_size))):
                    running.add(client.submit(_run_batch, shared, batch, pure=False))
                if running.is_empty():
                    return
                for future in running.next_batch():
                    try:
                        outcomes = future.result()
                    except KilledWorker:
                        raise UserError(
                            "One task keeps killing its worker, perhaps for lack of memory. "
                            "Finished work is kept."
                        ) from None
                    finished += len(outcomes)
                    seconds += sum(outcome.seconds for outcome in outcomes)
                    yield from outcomes
                batch_size = min(finished, int(_BATCH_SECONDS * finished / seconds))

    @contextmanager
    def _client(self) -> Iterator[Any]:
        from distributed import Client

        with ExitStack() as stack:
            cluster = self.address or stack.enter_context(self._start_cluster())
            yield stack.enter_context(Client(cluster, timeout=_CONNECT_SECONDS))

    def _start_cluster(self) -> Any:
        from dask_jobqueue import SLURMCluster
        from distributed import LocalCluster

        if not self.slurm:
            return LocalCluster(
                n_workers=self.jobs or cpu_count(),
                threads_per_worker=1,
                dashboard_address="127.0.0.1:0",
                silence_logs=logging.CRITICAL,
            )
        processes = self.slurm.get("cores", 1)  # a process for each core, as in a local run
        try:
            return SLURMCluster(
                **{"processes": processes, "n_workers": (self.jobs or 1) * processes} | self.slurm
            )
        except (RuntimeError, TypeError, ValueError) as error:
            raise UserError(f"The SLURM cluster did not start: {error}") from None


def _run_batch(pickled: bytes, tasks: Sequence[Task]) -> list[Outcome]:
    return list(map(Workload.ready(pickled).run, tasks))
