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
from typing import NamedTuple

CIDERSIM = [sys.executable, "-m", "cidersim"]
SCAN = "--expression d/expression.tsv --samples d/samples.tsv --trait trait --tfs d/tfs.txt"
REFUSED = ["cidersim stage=1 form=quadratic", "cidersim comparator.dingo.bootstraps=0"]
COMMANDS = [
    "cidersim --help",
    "cidersim report outputs",
    "cidersim replay outputs n=215 beta=0.774 sigma=0.774 replicate=0 --out d",
    f"cidersim scan {SCAN} --method cider_linear --out linear.tsv",
    f"cidersim scan {SCAN} --method cider_gam --out gam.tsv",
    "cidersim power --target 0.8 form=tanh comparator=[cider_gam,diffcorr]",
    "python -c 'import cidersim; cidersim.simulate()'",
    "python -c 'import cidersim; cidersim.load_results(\"outputs\")'",
    "mbcausal sim list",
]


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float  # the peak of the largest process


def cost(command, folder, exit_code=0, **environment):
    started = time.perf_counter()
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    process = subprocess.Popen(command, cwd=folder, env=os.environ | environment, **quiet)
    _, status, usage = os.wait4(process.pid, 0)
    assert os.waitstatus_to_exitcode(status) == exit_code, command
    cpu = usage.ru_utime + usage.ru_stime
    return Cost(time.perf_counter() - started, cpu, usage.ru_maxrss / 1024)


def measure(title, command, folder, **options):
    spent = cost(command, folder, **options)
    print("{:7.1f} s {:7.1f} CPU s {:6.0f} MB ".format(*spent), title, flush=True)
    return spent


def main(folder):
    def run(line, exit_code=0):
        program, *arguments = shlex.split(line)
        command = [Path(sys.executable).with_name(program), *arguments]
        return measure(line, command, folder, exit_code=exit_code, CIDERSIM_CACHE=f"{folder}/cache")

    for line in REFUSED:
        run(line, exit_code=2)
    for name in ("compiles", "compiled"):
        run(f"cidersim grid=quick comparator=all replicates=2 output_dir={name}")
    one, two = run("cidersim jobs=1 output_dir=one"), run("cidersim jobs=2")
    fixed = run("cidersim jobs=1 output_dir=one")  # with nothing left to compute
    for line in COMMANDS:
        run(line)

    from cidersim import load_results

    in_methods = load_results(f"{folder}/one")["seconds"].sum()
    print(f"Two cores are {one.wall / two.wall:.2f} times as fast as one.")
    print(f"Of the run on one core, {1 - in_methods / one.wall:.1%} is outside the methods:")
    print(
        f"{fixed.wall / one.wall:.1%} is start-up, report and MLflow, and the rest is the engine."
    )


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        main(folder)
