"""What a user's `module:Class` may depend on: modules, installed packages, and the files that its code names."""

import ast
import inspect
import os
import sys
import sysconfig
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from importlib.metadata import packages_distributions, version
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from morphkit.cache import digest, file_digest
from morphkit.fingerprint import code_digest, imported_names, is_own, source_file
from morphkit.libraries import LIBRARIES
from morphkit.study.layout import INPUTS, STUDY_FOLDERS
from morphkit.traits import BuiltOnAnother, RunsProgram

_NOT_FILES = ("/dev", "/proc", "/sys")
_MAX_DEPTH = 3  # of lists and dicts within a setting or an attribute


@dataclass
class Dependencies:
    known: set[str] = field(default_factory=set)  # modules of morphkit, and its libraries
    packages: dict[str, str] = field(default_factory=dict)  # other installed distributions, with their versions
    reads_anything: bool = True  # whether it may read files under inputs/ that nothing names
    paths: set[Path] = field(default_factory=set)  # the user's modules, and the files that they name

    @property
    def reach_outside(self) -> bool:
        """Whether any lie outside inputs/, where DVC does not see them change."""
        return bool(self.packages) or any(INPUTS not in path.parents for path in self.paths)


_providers = cache(packages_distributions)


def _in_study(path: Path) -> Path:
    """A path relative to the study if it lies in there, so that it is the same on every machine."""
    full = Path(os.path.normpath(path.absolute()))
    return full.relative_to(Path.cwd()) if full.is_relative_to(Path.cwd()) else full


def _existing(value: Any, bases: tuple[Path, ...], depth: int = 0) -> Iterator[Path]:
    """The files and folders that a value names, relative to any of the bases."""
    if isinstance(value, str | os.PathLike):
        for path in (os.path.join(base, os.path.expanduser(value)) for base in bases):  # noqa: PTH111, PTH118
            if os.path.exists(path) and not path.startswith(_NOT_FILES):  # noqa: PTH110 (takes any text, unlike Path)
                yield _in_study(Path(path))
    elif isinstance(value, dict | list | tuple | set) and depth < _MAX_DEPTH:
        for member in value.values() if isinstance(value, dict) else value:
            yield from _existing(member, bases, depth + 1)


def _is_data_folder(path: Path) -> bool:
    """Whether code can mean a folder as its data. Text such as ".", "/tmp" or "data" names one by chance."""
    if path.is_absolute():
        return len(path.parts) > 2 and path != Path.home() and not Path.cwd().is_relative_to(path)
    return path not in (Path(), INPUTS, Path("data")) and not any(map(path.is_relative_to, STUDY_FOLDERS))


def _named(value: Any, *bases: Path) -> set[Path]:
    return {path for path in _existing(value, (Path(), *bases)) if path.is_file() or _is_data_folder(path)}


def _sources(package: str) -> dict[Path, str]:
    """Every source file of a top-level module or package, with the package that its relative imports start from."""
    try:
        spec = find_spec(package)
    except (ImportError, ValueError):
        return {}
    folders = [Path(folder) for folder in (spec and spec.submodule_search_locations) or ()]
    if not folders:
        return {Path(spec.origin): ""} if spec and spec.has_location and spec.origin else {}
    files = ((file, folder) for folder in folders for file in folder.rglob("*.py"))
    return {file: ".".join([package, *file.parent.relative_to(folder).parts]) for file, folder in files}


def _is_installed(file: Path) -> bool:
    return "site-packages" in file.parts or file.is_relative_to(sysconfig.get_path("purelib"))


def _read(file: Path, package: str, found: Dependencies) -> list[str]:
    """Note a source file and the files that its text names. Returns what it imports."""
    found.paths.add(_in_study(file))
    try:
        tree = ast.parse(file.read_bytes())
        imports = list(imported_names(tree.body, package))
    except (SyntaxError, ValueError, ImportError):
        return []  # Python cannot import it either
    texts = [node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)]
    found.paths |= _named(texts, file.parent) - {_in_study(file.parent)}
    return imports


def _follow_imports(modules: set[str], found: Dependencies) -> None:
    seen, waiting, own = set[str](), sorted(modules), {module.partition(".")[0] for module in modules}
    while waiting:
        package = (name := waiting.pop()).partition(".")[0]
        if is_own(name):
            found.known |= {name} if "." in name and source_file(name) else set()
        elif package in LIBRARIES:
            found.known.add(package)
        elif package not in seen and package not in sys.stdlib_module_names:
            seen.add(package)
            sources = _sources(package)
            if installed := any(map(_is_installed, sources)):
                found.packages |= {each: version(each) for each in _providers().get(package, ())}
            for file, parent in sources.items() if package in own or not installed else ():
                waiting += _read(file, parent, found)


def _values(instance: object) -> Iterator[Any]:
    """Its attributes, and the constants and default arguments of its classes and their modules."""
    yield from getattr(instance, "__dict__", {}).values()
    for cls in type(instance).__mro__:
        if not is_own(cls.__module__) and cls.__module__.partition(".")[0] not in sys.stdlib_module_names:
            for name, member in [*vars(cls).items(), *vars(sys.modules[cls.__module__]).items()]:
                if inspect.isfunction(member):
                    yield from (member.__defaults__, member.__kwdefaults__)
                elif not name.startswith("__"):
                    yield member


def own_modules(model: object) -> list[str]:
    """The modules of morphkit that define a model's classes, and those of the model that it is built on."""
    models = [model, *([model.built_on] if isinstance(model, BuiltOnAnother) else [])]
    return [cls.__module__ for each in models for cls in type(each).__mro__ if is_own(cls.__module__)]


def _program_dependencies(files: list[Path]) -> Dependencies:
    """A program's files. One in a sub-folder of inputs/ brings that whole folder, where its models may lie."""
    paths = {_in_study(file) for file in files if file.exists()}
    folders = {Path(*path.parts[:2]) for path in paths if INPUTS in path.parents}
    loose = any(folder.is_file() for folder in folders)
    return Dependencies(paths=folders | {path for path in paths if INPUTS not in path.parents}, reads_anything=loose)


def user_dependencies(model: object, kind: str = "", settings: object = None) -> Dependencies | None:
    """What a user's class may depend on, found without running it. None if the model is all morphkit's own."""
    if is_own(type(model).__module__) and isinstance(model, RunsProgram):
        return _program_dependencies(model.program_files())
    if is_own(type(model).__module__) and isinstance(model, BuiltOnAnother):
        model = model.built_on
    modules = {module for module in (type(model).__module__, kind.rpartition(":")[0]) if module and not is_own(module)}
    if not modules:
        return None
    found = Dependencies()
    _follow_imports(modules, found)
    found.paths |= _named(settings, INPUTS) | _named(list(_values(model)), INPUTS)
    return found


def class_digest(model: object) -> str:
    """A digest of the code of a model's class, whether it is morphkit's, a user's, or a user's subclass of ours."""
    theirs = user_dependencies(model) or Dependencies()
    files = (file_digest(path) for path in sorted(theirs.paths) if path.is_file())
    return digest(code_digest(*own_modules(model), *theirs.known), sorted(theirs.packages.items()), *files)
