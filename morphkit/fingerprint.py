"""Fingerprints of source code, so that changed code never passes for the code that made a result."""

import hashlib
import re
import sys
from functools import cache
from pathlib import Path

PACKAGE = Path(__file__).resolve().parent
_IMPORT = re.compile(r"^\s*(?:from (morphkit[\w.]*) import (\([^)]*\)|.*)|import (morphkit[\w.]*))", re.M)


def _source(module: str) -> Path | None:
    """A morphkit module's file, found without importing it."""
    base = PACKAGE.joinpath(*module.split(".")[1:])
    return next((path for path in (base / "__init__.py", base.with_suffix(".py")) if path.is_file()), None)


@cache
def _imports(module: str) -> set[str]:
    """The morphkit modules that a module imports, in functions too, and its own package."""
    source = _source(module)
    names = {module.rpartition(".")[0]}
    for package, members, plain in _IMPORT.findall(source.read_text(encoding="utf-8") if source else ""):
        names |= {plain, package, *(f"{package}.{member}" for member in re.findall(r"\w+", members))}
    return {name for name in names if name.startswith("morphkit") and _source(name)}


def _sources(module: str) -> list[Path]:
    if module.partition(".")[0] != "morphkit":
        file = getattr(sys.modules[module], "__file__", None)
        return [Path(file)] if file else []
    reached, waiting = set(), {module}
    while waiting:
        reached |= waiting
        waiting = set().union(*map(_imports, waiting)) - reached
    sources = [source for name in sorted(reached) if (source := _source(name))]
    packages = [source.parent for source in sources if source.name == "__init__.py"]
    return sources + [page for package in packages for page in sorted(package.glob("templates/*"))]


@cache
def code_digest(*modules: str) -> str:
    """SHA-256 of the modules and all of morphkit that they import. A user's module must be imported first."""
    digest = hashlib.sha256()
    for module in modules:
        for source in _sources(module):
            digest.update(source.read_bytes())
    return digest.hexdigest()
