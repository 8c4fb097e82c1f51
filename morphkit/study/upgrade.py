"""Keeping a study's copy of the pipeline in step with the installed morphkit."""

import shutil
import subprocess
from pathlib import Path

from ruamel.yaml import YAML

from morphkit.cache import digest
from morphkit.errors import MorphkitError, some
from morphkit.files import read_json, write_bytes, write_json
from morphkit.study.layout import PARAMS
from morphkit.study.params import SECTIONS
from morphkit.study.scaffold import pipeline_files, scaffold_root

STUDY_FORMAT = 1
RECORD = Path("stages/pipeline.json")


def _installed() -> dict[str, str]:
    return {file.as_posix(): digest((scaffold_root() / file).read_bytes()) for file in pipeline_files()}


def _recorded() -> dict[str, str] | None:
    """None in a checkout, whose pipeline is its own."""
    if not RECORD.is_file():
        return None
    record = read_json(RECORD)
    if record["format"] > STUDY_FORMAT:
        raise MorphkitError("a newer morphkit made this study; upgrade morphkit")
    return record["files"]


def write_pipeline() -> None:
    for file in pipeline_files():
        write_bytes(file, (scaffold_root() / file).read_bytes())
    write_json(RECORD, {"format": STUDY_FORMAT, "files": _installed()})


def check_pipeline() -> None:
    if _recorded() not in (None, _installed()):
        raise MorphkitError("another version of morphkit wrote this study's pipeline; run `morphkit upgrade`")


def upgrade_study() -> bool:
    """Replace the pipeline files, and add any new sections to params.yaml, empty. Returns whether it had to."""
    recorded = _recorded()
    if recorded is None or not shutil.which("git"):
        raise MorphkitError("needs git, and the folder of a study that `morphkit init` made")
    if recorded == _installed():
        return False
    command = ["git", "ls-files", "--modified", "--others", "--", *recorded, *_installed()]
    if unsaved := subprocess.run(command, capture_output=True, text=True, check=True).stdout.split():
        raise MorphkitError(f"commit your changes to {some(unsaved)} first: the upgrade replaces those files")
    present = YAML(typ="safe").load(PARAMS)
    if added := "".join(f"\n{section}: {{}}\n" for section in SECTIONS if section not in present):
        write_bytes(PARAMS, PARAMS.read_bytes() + added.encode())
    for name in recorded.keys() - _installed().keys():
        if Path(name).match("stages/*/dvc.yaml") and len(Path(name).parts) == 3:
            Path(name).unlink(missing_ok=True)
    write_pipeline()
    return True
