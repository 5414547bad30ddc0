"""`replay`: one stored replicate, made again."""

from pathlib import Path
from typing import Annotated

import typer

from cidersim.cli.report import OutputDir
from cidersim.errors import UserError


def replay(
    folder: OutputDir,
    out: Annotated[Path, typer.Option(help="A new or empty folder for the replicate's files.")],
    selection: Annotated[
        list[str] | None,
        typer.Argument(help="Result columns that single it out: n=46 beta=0.774 replicate=3."),
    ] = None,
) -> None:
    """Make a stored replicate again: its data, its truth and every method's ranking."""
    from cidersim.cli.printing import print_paths, print_table
    from cidersim.engine.replay import replay

    if out.exists() and any(out.iterdir()):
        raise UserError(f"{out} already holds files. Give --out a new or empty folder.")
    comparison = replay(folder, selection or [], out.resolve())
    print_table(comparison, "The replicate, computed again")
    print_paths([("Files", out.resolve())])
    if differing := list(comparison["method"][~comparison["reproduced"]]):
        raise UserError(
            f"The stored result of {', '.join(differing)} was not reproduced: its code or a "
            "library has changed, or it draws random numbers that do not come from the seed."
        )
