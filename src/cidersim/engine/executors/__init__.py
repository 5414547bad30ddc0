"""Where tasks run. The numbers are the same on all."""

from collections.abc import Generator, Sequence
from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from cidersim.engine.workload import Outcome, Task, Workload


class Executor(Protocol):
    def workers(self) -> int:
        """How many tasks run at once."""

    def run(
        self, workload: "Workload", tasks: "Sequence[Task]"
    ) -> "Generator[Outcome, None, None]":
        """Each task's outcome, once, in the order of finishing."""
