"""What a study hands to the engine.

A study's config names a function, `study.plan`, that takes the resolved config as a dict and
returns a `Sweep`. It raises `UserError` for anything wrong, before any work is done.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any, Protocol

from cidersim.engine.identity import digest, seed_from

if TYPE_CHECKING:
    from numpy.random import Generator

Label = str | int | float | bool | None


class Design(Protocol):
    def draw(self, rng: "Generator") -> Any:
        """One replicate, from `rng` alone."""


class Analysis(Protocol):
    def warm_up(self) -> None:
        """Compile and import, once in each process, before anything is timed."""

    def evaluate(self, replicate: Any, rng: "Generator") -> Mapping[str, float]:
        """The metrics of one result row. An exception becomes a failure row."""


@dataclass(frozen=True)
class Cell:
    coordinates: Mapping[str, Label]  # its place in the grid; these become result columns
    design: Design


@dataclass(frozen=True)
class Comparator:
    """An analysis, with everything that can change its results."""

    name: str
    settings: Mapping[str, Any]
    version: str  # `code_version` of its source
    analysis: Analysis
    metrics: Sequence[str] = ()  # columns that the results have even if every replicate fails

    @cached_property
    def key(self) -> str:
        """The same across edits of the code."""
        return digest(self.name, self.settings)

    @cached_property
    def id(self) -> str:
        return digest(self.key, self.version)


@dataclass(frozen=True)
class Sweep:
    """Every comparator on the same replicates of every cell."""

    study: str
    name: str  # as shown in reports and MLflow
    labels: Mapping[str, Label]  # result columns that all cells share
    settings: Mapping[str, Any]  # with a cell's coordinates, all that decides its data
    version: str  # `code_version` of the generator
    cells: Sequence[Cell]
    comparators: Sequence[Comparator]
    replicates: int
    seed: int
    config: Mapping[str, Any]  # as given to `plan`, so that the sweep can be planned again
    details: Mapping[str, Any] = field(default_factory=dict)  # JSON, stored for the report

    @cached_property
    def key(self) -> str:
        """The same across edits of the code, which therefore leave the seeds alone."""
        return digest(self.study, self.settings, self.seed)

    @cached_property
    def id(self) -> str:
        return digest(self.key, self.version)

    @cached_property
    def cells_by_id(self) -> dict[str, Cell]:
        return {digest(self.id, cell.coordinates): cell for cell in self.cells}

    def replicate_seed(self, cell: Cell, replicate: int) -> int:
        return seed_from(self.key, cell.coordinates, replicate)
