"""Real processes, real signals."""

import os
import resource
import signal

import psutil
import pytest
from commands import (
    assert_same_numbers,
    cidersim,
    start,
    stored_count,
    wait_until,
)
from gated_run import REPLICATES, Gated

from cidersim import load_results


@pytest.fixture
def gated(tmp_path):
    return Gated(tmp_path)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize(
    ("send", "stop"),
    [(os.killpg, signal.SIGINT), (os.kill, signal.SIGTERM), (os.kill, signal.SIGKILL)],
    ids=["ctrl-c", "sigterm", "kill-9"],
)
def test_a_stopped_run_keeps_its_work_and_resumes(gated, send, stop):
    running = start(*gated.command, "jobs=2")
    saved = wait_until(lambda: stored_count(gated.output))
    children = psutil.Process(running.pid).children(recursive=True)
    send(running.pid, stop)
    errors = running.communicate(timeout=60)[1]
    assert running.returncode != 0
    assert "Traceback" not in errors
    wait_until(lambda: all(map(is_gone, children)), 20)
    kept = load_results(gated.output)
    assert saved <= len(kept) < len(gated.unbroken)

    gated.open_gate()
    cidersim(*gated.command, "jobs=1")
    assert_same_numbers(gated.output, gated.unbroken)
    assert (load_results(gated.output)["run_id"] == kept["run_id"][0]).sum() == len(kept)


@pytest.mark.parametrize("executor", ["local", "dask"])
def test_a_dead_worker_costs_nothing(gated, executor):
    running = start(*gated.command, "jobs=2", f"executor={executor}")
    os.kill(wait_until(gated.workers)[0], signal.SIGKILL)
    gated.open_gate()
    errors = running.communicate(timeout=120)[1]
    assert running.returncode == 0, errors
    assert_same_numbers(gated.output, gated.unbroken)


def test_a_full_disk_keeps_what_was_saved(gated):
    gated.open_gate()
    cidersim(*gated.command, "jobs=1", "replicates=2")

    def no_room():
        resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, 20_000))

    stopped = cidersim(*gated.command, "jobs=1", "replicates=400", check=False, preexec_fn=no_room)
    assert stopped.returncode == 1
    assert "the same command resumes" in stopped.stderr
    assert stored_count(gated.output) >= 8
    assert not list(gated.output.rglob("*.partial"))
    cidersim(*gated.command, "jobs=1")
    rows = load_results(gated.output)
    assert_same_numbers(rows[rows["replicate"] < REPLICATES], gated.unbroken)


def test_two_runs_share_one_folder(gated):
    both = [start(*gated.command, "jobs=1", "tracking.enabled=true") for _ in range(2)]
    wait_until(lambda: len(gated.workers()) == 2)
    gated.open_gate()
    for running in both:
        errors = running.communicate(timeout=120)[1]
        assert (running.returncode, "Warning" in errors) == (0, False), errors
    assert_same_numbers(gated.output, gated.unbroken)
