"""Simulation studies with a known truth."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from cidersim.engine.api import run
    from cidersim.engine.results import load_results
    from cidersim.errors import UserError
    from cidersim.interaction.methods.external_program import ExternalProgram
    from cidersim.interaction.methods.python_function import PythonFunction
    from cidersim.interaction.scan import scan
    from cidersim.interaction.simulation import simulate

__all__ = [
    "ExternalProgram",
    "PythonFunction",
    "UserError",
    "load_results",
    "run",
    "scan",
    "simulate",
]

# Imported on first use, so that the commands and the workers start quickly.
_HOMES = {
    "ExternalProgram": "interaction.methods.external_program",
    "PythonFunction": "interaction.methods.python_function",
    "UserError": "errors",
    "load_results": "engine.results",
    "run": "engine.api",
    "scan": "interaction.scan",
    "simulate": "interaction.simulation",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'cidersim' has no attribute '{name}'")
    return getattr(import_module(f"cidersim.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
