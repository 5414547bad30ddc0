"""The commands, run as a user runs them."""

import socket
import subprocess
import sys
import time

import pandas as pd

from cidersim import UserError, load_results

CIDERSIM = [sys.executable, "-m", "cidersim"]
NO_MLFLOW = "tracking.enabled=false"
# No kernel to compile, and a few milliseconds a replicate.
CHEAP = ["stage=1", "comparator=[cider_linear,diffcorr]", "grid.n=[20,50]"]
CHEAP += ["grid.beta=[0.774]", "grid.sigma=[0.774]", "replicates=4"]


def cidersim(*arguments, check=True, **options):
    finished = subprocess.run(
        [*CIDERSIM, *map(str, arguments)], capture_output=True, text=True, timeout=300, **options
    )
    assert "Traceback" not in finished.stderr, finished.stderr
    assert not check or finished.returncode == 0, finished.stderr
    return finished


def start(*arguments, **options):
    """In a process group of its own, like a command in a terminal."""
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    command = [*CIDERSIM, *map(str, arguments)]
    return subprocess.Popen(command, start_new_session=True, **pipes, **options)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "timed out"
        time.sleep(0.1)
    return value


def stored_count(folder):
    try:
        return len(load_results(folder))
    except UserError:
        return 0


def free_port():
    with socket.socket() as listener:
        listener.bind(("127.0.0.1", 0))
        return listener.getsockname()[1]


def assert_same_numbers(left, right):
    def numbers(rows):
        rows = rows if isinstance(rows, pd.DataFrame) else load_results(rows)
        key = ["stage", "form", "sep", "n", "beta", "sigma", "replicate", "method"]
        return rows.set_index(key)[["ap", "auroc", "status", "replicate_seed"]].sort_index()

    pd.testing.assert_frame_equal(numbers(left), numbers(right), check_exact=True)


def own_method(config_dir, name, body, **settings):
    """Write a user's function, and the YAML that names it, into a config folder."""
    folder = config_dir / "comparator"
    folder.mkdir(parents=True, exist_ok=True)
    (folder / f"{name}.py").write_text(
        f"import os, time\nimport numpy as np\n\ndef score(tfs, tgs, trait):\n    {body}\n"
    )
    keys = {"_target_": "cidersim.PythonFunction", "file": f"{name}.py", "function": "score"}
    lines = (f"  {key}: {value}\n" for key, value in (keys | settings).items())
    (folder / f"{name}.yaml").write_text(f"{name}:\n{''.join(lines)}")
