"""The commands: parse, call, print."""

import os

from cidersim.engine.isolation import ONE_THREAD

# Before NumPy loads. The commands share out the cores themselves, so `jobs=1` means one core.
os.environ.update(ONE_THREAD)
