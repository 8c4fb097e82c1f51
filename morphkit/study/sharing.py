"""Keeping restricted data, and all that is made from it, away from the default DVC remote."""

import subprocess
import sys
from pathlib import Path

from ruamel.yaml import YAML

from morphkit.errors import MorphkitError
from morphkit.study.layout import INPUTS, PARAMS
from morphkit.study.params import SECTIONS, Params
from morphkit.study.stamps import input_paths

RESTRICTED_REMOTE = "restricted"


def _data_paths(params: Params, section: str, name: str) -> list[Path]:
    """An entry's inputs, less the modules and pair lists that git holds."""
    paths = input_paths(params, section, name)
    return [path for path in paths if not (path.match(f"{INPUTS}/*.py") or path.match(f"{INPUTS}/pairs*.csv"))]


def is_restricted(params: Params, section: str, name: str) -> bool:
    """As the entry says; else if its kind is, or if it uses the user's files."""
    stated = params.entries(section)[name].get("restricted")
    if stated is not None:
        return stated
    return bool(getattr(params.build(section, name), "restricted", False) or _data_paths(params, section, name))


def restricted_entries(params: Params) -> list[tuple[str, str]]:
    entries = [(section, name) for section in SECTIONS for name in params.entries(section)]
    return [entry for entry in entries if is_restricted(params, *entry)]


def check_sharing(params: Params) -> None:
    entries = restricted_entries(params)
    if entries and params.remote != RESTRICTED_REMOTE:
        raise MorphkitError(
            f"{PARAMS}: {'.'.join(entries[0])} is restricted, so set `remote: {RESTRICTED_REMOTE}`; "
            "or, if anyone may have it, give that entry `restricted: false`"
        )
    paths = [path for entry in entries for path in _data_paths(params, *entry)]
    for pointer in sorted(INPUTS.rglob("*.dvc")) if paths else ():
        for out in YAML(typ="safe").load(pointer).get("outs", []):
            tracked = pointer.parent / out["path"]
            overlaps = any(path.is_relative_to(tracked) or tracked.is_relative_to(path) for path in paths)
            if overlaps and out.get("remote") != RESTRICTED_REMOTE:
                raise MorphkitError(
                    f"{tracked} is restricted but would go to the default remote: run `morphkit add {tracked}`"
                )


def add_input(path: Path, *, public: bool = False) -> Path:
    """Have DVC track something under inputs/, for the restricted remote unless it is public. Returns its .dvc file."""
    path = Path(path).absolute()
    if not PARAMS.is_file() or INPUTS.absolute() not in path.parents or ".." in path.parts:
        raise MorphkitError(f"{path}: not under {INPUTS}/ of a study here; copy it there first")
    if not path.exists():
        raise MorphkitError(f"{path}: no such file or folder")
    pointer, yaml = path.with_name(f"{path.name}.dvc"), YAML()
    existed = pointer.exists()
    # The remote is written first, so that at no moment would a push send the data elsewhere.
    record = yaml.load(pointer) if existed else {"outs": [{"path": path.name, "hash": "md5"}]}
    record["outs"][0].pop("remote", None)
    record["outs"][0].update({} if public else {"remote": RESTRICTED_REMOTE})
    yaml.dump(record, pointer)
    command = [sys.executable, "-m", "dvc", "add", "--", str(path.relative_to(Path.cwd()))]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode:
        if not existed:
            pointer.unlink()
        raise MorphkitError(f"dvc add failed: {done.stderr.strip().removeprefix('ERROR: ')}")
    return pointer.relative_to(Path.cwd())
