"""A user's function, by file or by dotted name."""

import inspect
import pkgutil
import runpy
import sys
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

from cidersim.engine.identity import code_version
from cidersim.errors import UserError


@dataclass(frozen=True)
class NamedFunction:
    """Can be sent to another process, which loads the function when first calling it."""

    name: str
    file: str | None
    version: str

    @classmethod
    def find(cls, name: str, file: str | None) -> "NamedFunction":
        """`name` is a function in `file` or, without a file, `package.module.function`."""
        try:
            source = file or inspect.getfile(inspect.unwrap(pkgutil.resolve_name(name)))
            return cls(name, file, code_version(source))
        except Exception as error:
            raise _not_loaded(name, file, error) from None

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        return _load(self)(*arguments, **keywords)

    def load(self) -> Callable[..., Any]:
        return _load(self)


@cache
def _load(function: NamedFunction) -> Callable[..., Any]:
    found: Callable[..., Any]
    try:
        if function.file is None:
            found = pkgutil.resolve_name(function.name)
        else:
            sys.path.append(str(Path(function.file).parent))  # for the modules beside it
            found = runpy.run_path(function.file)[function.name]
    except Exception as error:
        raise _not_loaded(function.name, function.file, error) from None
    return found


def _not_loaded(name: str, file: str | None, error: Exception) -> UserError:
    place = f" from {file}" if file else ""
    return UserError(f"Cannot load the function {name}{place}: {type(error).__name__}: {error}")
