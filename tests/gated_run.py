"""A run that a test can slow down, so as to step in while it is under way."""

from commands import CHEAP, NO_MLFLOW

from cidersim import run

REPLICATES = 60
GATED_FORM = """
import os, pathlib, time

def surface(x, t):
    # While the gate stands, each replicate is slow, so that a test can step in mid-run.
    gate = pathlib.Path(__file__).with_name("gate")
    if len(x) < 100 and gate.exists():
        gate.with_name(f"worker-{os.getpid()}").touch()
        time.sleep(0.1)
    return x * t
"""


class Gated:
    def __init__(self, folder):
        self.forms, self.output = folder / "conf" / "form", folder / "output"
        self.forms.mkdir(parents=True)
        (self.forms / "gated.py").write_text(GATED_FORM)
        (self.forms / "gated.yaml").write_text(
            "name: gated\nfile: gated.py\nfunction: surface\nstages: [1]"
        )
        self.overrides = [*CHEAP, "form=gated", f"replicates={REPLICATES}", NO_MLFLOW]
        self.unbroken = run(
            *self.overrides, f"output_dir={folder}/unbroken", "jobs=1", config_dir=folder / "conf"
        )
        self.command = ["-cd", folder / "conf", *self.overrides, f"output_dir={self.output}"]
        (self.forms / "gate").touch()

    def workers(self):
        return [int(file.name.split("-")[1]) for file in self.forms.glob("worker-*")]

    def open_gate(self):
        (self.forms / "gate").unlink()
