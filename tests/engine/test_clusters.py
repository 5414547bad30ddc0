import os
import subprocess
import sys
from contextlib import ExitStack, contextmanager

import pytest
from commands import CHEAP, NO_MLFLOW, assert_same_numbers, cidersim, free_port, start, wait_until
from gated_run import Gated

from cidersim import run

pytest.importorskip("distributed", reason="needs the dask extra")


@contextmanager
def dask_process(folder, *arguments):
    folder.mkdir()
    command = [sys.executable, "-m", "dask", *arguments, "--host", "127.0.0.1", "--no-dashboard"]
    command += ["--dashboard-address", "127.0.0.1:0"]
    with subprocess.Popen(command, cwd=folder, stderr=subprocess.DEVNULL) as process:
        try:
            yield process
        finally:
            process.kill()


def test_a_scheduler_by_address_survives_a_killed_worker(tmp_path):
    gated, port = Gated(tmp_path), free_port()
    address = f"tcp://127.0.0.1:{port}"
    with ExitStack() as stack:
        stack.enter_context(dask_process(tmp_path / "scheduler", "scheduler", "--port", str(port)))
        worker = ["worker", address, "--nthreads", "1", "--no-nanny"]
        workers = [stack.enter_context(dask_process(tmp_path / name, *worker)) for name in "ab"]
        running = start(*gated.command, "executor=dask", f"executor.address={address}")
        wait_until(lambda: len(gated.workers()) == 2)
        assert set(gated.workers()) == {each.pid for each in workers}
        workers[0].kill()
        gated.open_gate()
        errors = running.communicate(timeout=120)[1]
    assert running.returncode == 0, errors
    assert_same_numbers(gated.output, gated.unbroken)
    assert not [*(tmp_path / "a").rglob("*.parquet"), *(tmp_path / "b").rglob("*.parquet")]


def test_slurm_jobs_run_the_tasks(tmp_path):
    """The batch script that dask-jobqueue writes is run here, by a stand-in for sbatch."""
    scripts = {
        "sbatch": f'cp "$1" {tmp_path}/job.sh\n'
        f"setsid bash {tmp_path}/job.sh >/dev/null 2>&1 </dev/null &\necho $!",
        "scancel": 'kill -KILL -- "-$1"',
    }
    for name, script in scripts.items():
        (tmp_path / name).write_text(f"#!/bin/bash\n{script}\n")
        (tmp_path / name).chmod(0o755)
    slurm = ["executor=slurm", "executor.slurm.cores=1", "executor.slurm.queue=short"]
    slurm += ["+executor.slurm.interface=lo"]
    path = {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
    cidersim(*CHEAP, *slurm, NO_MLFLOW, f"output_dir={tmp_path}/slurm", env=os.environ | path)
    assert "#SBATCH -p short" in (tmp_path / "job.sh").read_text()
    assert_same_numbers(tmp_path / "slurm", run(*CHEAP, "jobs=1", f"output_dir={tmp_path}/local"))


@pytest.mark.parametrize("launcher", ["joblib", "submitit_local"])
def test_launchers_give_the_same_numbers(tmp_path, launcher):
    sweep = [*CHEAP, "stage=1,2", "data=blood_like", "jobs=1", NO_MLFLOW]
    cidersim("-m", *sweep, f"hydra/launcher={launcher}", "output_dir=launched", cwd=tmp_path)
    assert_same_numbers(tmp_path / "launched", run(*sweep, f"output_dir={tmp_path}/local"))
    assert (tmp_path / "launched" / "report.html").exists()
    assert (tmp_path / "launched" / "launcher" / "1").is_dir()
