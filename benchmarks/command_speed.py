"""Wall time and memory of each command and Python call, start-up included.

python benchmarks/command_speed.py
"""

import os
import shlex
import subprocess
import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

CIDERSIM = [sys.executable, "-m", "cidersim"]
SCAN = "--expression d/expression.tsv --samples d/samples.tsv --trait trait --tfs d/tfs.txt"
COMMANDS = [
    "cidersim --help",
    "cidersim stage=1 form=quadratic",
    "cidersim comparator.dingo.bootstraps=0",
    "cidersim grid=quick comparator=all replicates=2 output_dir=compiles",
    "cidersim grid=quick comparator=all replicates=2 output_dir=compiled",
    "cidersim stage=3 form=quadratic sep=v2",
    "cidersim stage=3 form=quadratic sep=v2",
    "cidersim report outputs",
    "cidersim replay outputs n=215 beta=0.774 sigma=0.774 replicate=0 --out d",
    f"cidersim scan {SCAN} --method cider_linear --out linear.tsv",
    f"cidersim scan {SCAN} --method cider_gam --out gam.tsv",
    "cidersim power --target 0.8 form=tanh comparator=[cider_gam,diffcorr]",
    "python -c 'import cidersim; cidersim.simulate()'",
    "python -c 'import cidersim; cidersim.load_results(\"outputs\")'",
    "mbcausal sim list",
]


def measure(title, command, folder, **environment):
    """Print and return the wall time. Memory is the peak of the largest process."""
    started = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(command, cwd=folder, env=os.environ | environment, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    cpu, memory = usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024
    code = os.waitstatus_to_exitcode(status)
    print(f"{seconds:7.1f} s {cpu:7.1f} CPU s {memory:6.0f} MB  exit {code}  {title}", flush=True)
    return seconds


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        for line in COMMANDS:
            program, *arguments = shlex.split(line)
            command = [Path(sys.executable).with_name(program), *arguments]
            measure(line, command, folder, CIDERSIM_CACHE=f"{folder}/cache")
