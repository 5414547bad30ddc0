"""Each study's report is the package `cidersim.report.<study>`."""

from collections.abc import Mapping
from importlib import import_module
from pathlib import Path
from typing import Protocol, cast

from cidersim.engine.results import Results
from cidersim.engine.tracking import Curves
from cidersim.report.blocks import Section
from cidersim.report.page import write_page


class StudyReport(Protocol):
    def answer(self, results: Results) -> Section:
        """What a run prints at its end. Its plots and named tables are written as files."""

    def sections(self, results: Results) -> list[Section]:
        """The study's part of the page, the most important first."""

    def curves(self, results: Results) -> Curves:
        """MLflow's metrics, from the results of one sweep."""


def report_of(study: str) -> StudyReport:
    return cast(StudyReport, import_module(f"cidersim.report.{study}"))


def write_report(studies: Mapping[str, Results], folder: Path) -> tuple[Path, list[Section]]:
    sections = [s for study, part in studies.items() for s in report_of(study).sections(part)]
    tables = [results.rows for results in studies.values()]
    n_designs = sum(rows["design_id"].nunique() for rows in tables)
    versions = sorted({version for rows in tables for version in rows["version"].unique()})
    lead = (
        f"{sum(map(len, tables)):,} results from {n_designs:,} designs, "
        f"computed with cidersim {', '.join(versions)}."
    )
    path = folder / "report.html"
    write_page("cidersim report", sections, path, lead)
    return path, sections
