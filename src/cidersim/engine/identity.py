"""Ids and seeds, as hashes of what they stand for."""

import ast
import hashlib
import json
from collections.abc import Iterator
from functools import lru_cache
from pathlib import Path


def digest(*parts: object) -> str:
    """Sixteen hex digits that depend on the JSON value of `parts` alone."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def seed_from(*parts: object) -> int:
    """A seed that fits a signed 64-bit column."""
    return int(digest(*parts), 16) >> 1


def code_version(*files: str | Path) -> str:
    """A hash of the files and, for Python, of the modules that they import from their project."""
    pending = [Path(file).resolve() for file in files]
    contents: dict[Path, bytes] = {}
    while pending:
        file = pending.pop()
        if file not in contents:
            contents[file] = file.read_bytes()
            if file.suffix == ".py":
                pending += _own_imports(file, contents[file])
    return digest(sorted(hashlib.sha256(content).hexdigest() for content in contents.values()))


def _own_imports(file: Path, source: bytes) -> Iterator[Path]:
    root, package = file.parent, None
    while (root / "__init__.py").exists():
        root, package = root.parent, root.name
    for level, name in _imported_names(source):
        if level == 0 and package not in (None, name.split(".")[0]):
            continue  # a package's neighbours are third-party libraries
        module = (file.parents[level - 1] if level else root).joinpath(*name.split("."))
        yield from filter(Path.is_file, [Path(f"{module}.py"), module / "__init__.py"])


@lru_cache(maxsize=512)
def _imported_names(source: bytes) -> list[tuple[int, str]]:
    """Each name that may be an imported module, with its number of leading dots."""
    names = []
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names += [(0, alias.name) for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            module = node.module or ""
            names += [(node.level, module)]
            names += [(node.level, f"{module}.{alias.name}") for alias in node.names]
    return names
