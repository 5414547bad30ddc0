"""Child processes that do not outlive a killed parent."""

import os
import threading
import time
from collections.abc import Callable


def when_orphaned(parent: int, stop: Callable[[], object]) -> None:
    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        stop()

    threading.Thread(target=watch, daemon=True).start()
