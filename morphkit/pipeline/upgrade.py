"""Keeping a study's copy of the pipeline in step with the installed morphkit."""

import shutil
from pathlib import Path

from ruamel.yaml import YAML

from morphkit.cache import digest
from morphkit.errors import MorphkitError, first_few
from morphkit.files import read_json, write_bytes, write_json
from morphkit.pipeline import links
from morphkit.pipeline.pointers import all_pointers
from morphkit.pipeline.protection import protect_study
from morphkit.pipeline.remotes import remotes_once_named
from morphkit.pipeline.scaffold import TO_RESTRICTED, pipeline_files, scaffold_root, support_files, with_switches_off
from morphkit.pipeline.snapshots import synchronise_inputs
from morphkit.study.git import git
from morphkit.study.layout import PARAMS, PIPELINE_RECORD, PRIVATE_REPORT, REPORTS
from morphkit.study.params import SECTIONS
from morphkit.study.restriction import RESTRICTED_REMOTE, is_restricted_study

STUDY_FORMAT = 2
_GITIGNORE = Path(".gitignore")
# The .gitignore of format 1. Any other line in it is the user's.
_FORMAT_1_IGNORED = {
    "# Faces and weights belong to DVC, never to git.",
    *("/data/", "/inputs/**", "!/inputs/**/", "!/inputs/README.md", "!/inputs/**/*.dvc", "!/inputs/*.py"),
    *("!/inputs/pairs*.csv", "/reports/*", "!/reports/results.csv", "!/reports/metrics.json", "!/reports/curves/"),
    *("/.morphkit/", ".*.partial", "/.venv", "/dist/", "__pycache__/", ".*_cache/", ".hypothesis/", ""),
}


def _installed() -> dict[str, str]:
    return {file.as_posix(): digest(with_switches_off(scaffold_root() / file)) for file in pipeline_files()}


def _recorded() -> dict[str, str] | None:
    """The digest of each pipeline file as morphkit wrote it; None in a checkout, whose pipeline is its own."""
    if not PIPELINE_RECORD.is_file():
        return None
    record = read_json(PIPELINE_RECORD)
    if record["format"] > STUDY_FORMAT:
        raise MorphkitError("a newer morphkit made this study; upgrade morphkit")
    return record["files"]


def write_pipeline() -> None:
    remote = TO_RESTRICTED.on if is_restricted_study() else TO_RESTRICTED.off
    for file in pipeline_files():
        write_bytes(
            file, with_switches_off(scaffold_root() / file).replace(TO_RESTRICTED.off.encode(), remote.encode())
        )
    write_json(PIPELINE_RECORD, {"format": STUDY_FORMAT, "files": _installed()})


def check_pipeline() -> None:
    if _recorded() not in (None, _installed()):
        raise MorphkitError("another version of morphkit wrote this study's pipeline; run `morphkit upgrade`")


def _has_been_restricted() -> bool:
    """Whether a study of format 1 is restricted now, was in some commit, or was in its last run."""
    if RESTRICTED_REMOTE in (YAML(typ="safe").load(PARAMS).get("remote"), *remotes_once_named()):
        return True
    reports = (PRIVATE_REPORT, REPORTS / "index.html")  # they differ only if the faces are restricted
    return all(map(Path.is_file, reports)) and reports[0].read_bytes() != reports[1].read_bytes()


def _old_experiments() -> list[str]:
    names = git("for-each-ref", "--format=%(refname:lstrip=4)", "refs/exps/??/**").split()
    warning = "could delete new files in inputs/ when applied; run `morphkit doctor` first, which saves those files"
    return [f"The older experiments {first_few(names)} {warning}."] if names and all_pointers() else []


def _upgrade_gitignore() -> list[str]:
    lines = _GITIGNORE.read_text(encoding="utf-8").splitlines() if _GITIGNORE.is_file() else []
    text = support_files()[_GITIGNORE]
    own = [line for line in lines if line not in {*_FORMAT_1_IGNORED, *text.splitlines()}]
    write_bytes(_GITIGNORE, "\n".join([text, *own, ""] if own else [text]).encode())
    unknown = git("ls-files", "--cached", "--ignored", "--exclude-standard").splitlines()
    return [
        f"Git holds files that the new .gitignore keeps out; check that none of them shows a face: {first_few(unknown)}"
    ] * bool(unknown)


def _refuse_unsaved_edits(recorded: dict[str, str]) -> None:
    files = [Path(name) for name in sorted({*recorded, *_installed()})]
    edited = [file for file in files if file.is_file() and digest(with_switches_off(file)) != recorded.get(str(file))]
    if unsaved := [file for file in edited if git("status", "--porcelain", "--ignored", "--", file)]:
        raise MorphkitError(f"commit your changes to {first_few(unsaved)} first: the upgrade replaces those files")


def _replace_pipeline(recorded: dict[str, str]) -> None:
    present = YAML(typ="safe").load(PARAMS)
    if added := "".join(f"\n{section}: {{}}\n" for section in SECTIONS if section not in present):
        write_bytes(PARAMS, PARAMS.read_bytes() + added.encode())
    for name in recorded.keys() - _installed().keys():
        if Path(name).match("stages/*/dvc.yaml") and len(Path(name).parts) == 3:
            Path(name).unlink(missing_ok=True)
            Path(name).with_suffix(".lock").unlink(missing_ok=True)
    write_pipeline()


def upgrade_study() -> list[str]:
    """Bring the study here to the installed morphkit's format and pipeline. Returns what the user should know."""
    recorded = _recorded()
    if recorded is None or not shutil.which("git"):
        raise MorphkitError("run this in the folder of a study that `morphkit init` made, with git installed")
    format_1, outdated = read_json(PIPELINE_RECORD)["format"] == 1, recorded != _installed()
    if outdated:
        _refuse_unsaved_edits(recorded)
    notices = [*_upgrade_gitignore(), *_old_experiments()] if format_1 else []
    notices += protect_study(restrict=format_1 and _has_been_restricted())
    if outdated:
        _replace_pipeline(recorded)
    links.refresh()
    synchronise_inputs()
    return [*notices, "Upgraded the pipeline. Now run: dvc repro" if outdated else "The pipeline is up to date."]
