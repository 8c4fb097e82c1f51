"""Fingerprints of code and library versions, so that changed code never passes for the code that made a result."""

import ast
import hashlib
from collections.abc import Iterable, Iterator
from functools import cache
from importlib.util import resolve_name
from pathlib import Path

from morphkit.libraries import LIBRARIES, library_versions

PACKAGE = Path(__file__).resolve().parent
_BODIES = ("body", "orelse", "finalbody", "handlers", "cases")


def imported_names(statements: Iterable[ast.AST], package: str) -> Iterator[str]:
    """The full name of everything that the statements import, in functions too. Some of the names are no modules."""
    for node in statements:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = resolve_name("." * node.level + (node.module or ""), package)
            yield from (module, *(f"{module}.{alias.name}" for alias in node.names))
        elif not (isinstance(node, ast.If) and ast.unparse(node.test) == "TYPE_CHECKING"):
            for body in _BODIES:
                yield from imported_names(getattr(node, body, ()), package)


def is_own(module: str) -> bool:
    """Whether a module is part of morphkit."""
    return module.partition(".")[0] == "morphkit"


@cache
def source_file(module: str) -> Path | None:
    """A morphkit module's file, found without importing it."""
    base = PACKAGE.joinpath(*module.split(".")[1:])
    return next((path for path in (base / "__init__.py", base.with_suffix(".py")) if path.is_file()), None)


@cache
def _imports(module: str) -> set[str]:
    """The morphkit modules and the `LIBRARIES` that a module imports, and its own package."""
    if module in LIBRARIES:
        return set()
    source, parent = source_file(module) if is_own(module) else None, module.rpartition(".")[0]
    if source is None:
        raise ModuleNotFoundError(f"cannot fingerprint '{module}', which is no module of morphkit")
    names = {
        parent,
        *imported_names(ast.parse(source.read_bytes()).body, module if source.stem == "__init__" else parent),
    }
    # The root holds the version and computes nothing. Left out, a release keeps what its changes do not touch.
    own = {name for name in names if name.startswith("morphkit.") and source_file(name)}
    return own | ({name.partition(".")[0] for name in names} & LIBRARIES.keys())


def reached_from(*modules: str) -> set[str]:
    """The modules, and all morphkit modules and `LIBRARIES` that they import, directly or not."""
    reached, waiting = set[str](), set(modules)
    while waiting:
        reached |= waiting
        waiting = set().union(*map(_imports, waiting)) - reached
    return reached


def _files(module: str) -> list[Path]:
    """A module's source and the data that it reads: a package's templates, or a module's list of hashes."""
    source = source_file(module)
    assert source is not None
    data = source.parent.glob("templates/*" if source.stem == "__init__" else f"{source.stem}.sha256")
    return [source, *sorted(data)]


@cache
def code_digest(*modules: str) -> str:
    """The SHA-256 of morphkit's modules, of all of morphkit that they import, and of their libraries' versions."""
    reached = reached_from(*modules)
    digest = hashlib.sha256(repr(library_versions(*reached & LIBRARIES.keys())).encode())
    for module in sorted(reached - LIBRARIES.keys()):
        for file in _files(module):
            digest.update(file.read_bytes())
    return digest.hexdigest()
