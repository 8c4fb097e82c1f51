"""Making a new study."""

import shutil
import subprocess
from contextlib import chdir
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML

from morphkit.datasets import KINDS
from morphkit.datasets.base import Sample
from morphkit.datasets.folder import Folder
from morphkit.errors import MorphkitError, first_few
from morphkit.faces import mesh
from morphkit.files import is_clutter, write_bytes
from morphkit.pipeline import links
from morphkit.pipeline.limits import check_size, lowest_fmr, non_mated_pairs
from morphkit.pipeline.protection import protect_study
from morphkit.pipeline.scaffold import pipeline_files, preset_file, support_files
from morphkit.pipeline.snapshots import add_input
from morphkit.pipeline.upgrade import write_pipeline
from morphkit.recognition.sface import SFace
from morphkit.settings import build
from morphkit.study.layout import INPUTS, PARAMS
from morphkit.study.params import load_params
from morphkit.study.progress import say
from morphkit.study.restriction import RESTRICTED_REMOTE

_PHOTOS = INPUTS / "photos"
_DETECTOR_SUBJECTS = 20  # with fewer subjects, a detector's folds are too small to train on


def _copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, target)


def _use_free_models(params: Any) -> None:
    """Put SFace and the mesh in the starter's settings, if they can be fetched."""
    try:
        mesh.fetch()
        SFace().weight_files()
    except MorphkitError as error:
        say(
            "SFace and the face mesh could not be downloaded, so the study uses dlib, which needs no download. "
            f"Cause: {error}"
        )
        return
    params["portrait"].insert(0, "landmarks", "mesh")
    params["recognizers"].insert(0, "sface", {"kind": "sface"})


def _use_photos(folder: Path, dataset: Folder, samples: list[Sample], *, starter: bool) -> None:
    """Copy the photos into the study, and put them in the place of its datasets."""
    source, photos = dataset.folder, dataset.path
    files, unlisted = dataset.own_files()
    if unlisted:
        say(
            "These photos are not in the CSV, so they were not copied: "
            f"{first_few(file.relative_to(source) for file in unlisted)}"
        )
    for file in files:
        if folder.resolve() not in file.resolve().parents:
            _copy(file, folder / _PHOTOS / file.relative_to(source))
    yaml = YAML()
    yaml.preserve_quotes = True
    params = yaml.load(folder / PARAMS)
    path = (_PHOTOS / photos.relative_to(source)).as_posix()
    ids = {"ids": dataset.ids} if dataset.ids else {}
    params["datasets"] = {"photos": {"kind": "folder", "path": path, **ids, "pairs": {"rule": "sample", "count": 1000}}}
    params["datasets3d"] = {}
    if starter:
        _use_free_models(params)
    if len({sample.subject for sample in samples}) < _DETECTOR_SUBJECTS:
        params["detectors"] = {}
    params.yaml_set_comment_before_after_key("methods3d", before="\n")
    params.yaml_set_comment_before_after_key("portrait", before="\n")
    evaluation = params["evaluation"]
    evaluation.pop("fid_on_embeddings", None)  # it names a recogniser, which a lab will often replace
    if (fmr := lowest_fmr(count := non_mated_pairs(samples))) > evaluation["fmr_percent"]:
        usual = evaluation["fmr_percent"]
        say(
            f"These photos give {count:,} comparisons of different people, "
            f"too few to measure a false match rate (FMR) of {usual:g}%; the study uses {fmr:g}%."
        )
        evaluation["fmr_percent"] = fmr
    params["remote"] = RESTRICTED_REMOTE
    yaml.dump(params, folder / PARAMS)


def init_study(
    folder: Path | str, study: str = "starter", photos: Path | str | None = None, ids: str | None = None
) -> Path:
    """Make a git and DVC repository for `dvc repro`. With `photos`, a copy of that folder is its dataset.

    `ids` is for a flat folder: a regular expression whose first group, in a file's name, is the subject.
    """
    folder, preset = Path(folder), preset_file(study)
    files = [*pipeline_files(), *support_files()]
    if folder.exists() and (
        any(not is_clutter(path.name) for path in folder.iterdir()) or any((folder / file).exists() for file in files)
    ):
        raise MorphkitError(f"{folder}: not empty; a study needs a new or empty folder")
    if not shutil.which("git"):
        raise MorphkitError("git is not installed; install it, because a study is a git repository")
    if ids and photos is None:
        raise MorphkitError("--ids only works together with --photos")
    dataset = None if photos is None else build(KINDS, "folder", {"path": photos, "ids": ids})
    check_size(str(photos), samples := dataset.samples() if dataset else [])
    for file, text in support_files().items():
        write_bytes(folder / file, text.encode())
    _copy(preset, folder / PARAMS)
    if dataset:
        _use_photos(folder, dataset, samples, starter=study == "starter")
    with chdir(folder):
        write_pipeline()
        links.refresh()
        subprocess.run(["git", "init", "--quiet", "--initial-branch=main"], check=True, stderr=subprocess.DEVNULL)
        protect_study(restrict=load_params().remote == RESTRICTED_REMOTE)
        if photos is not None:
            add_input(_PHOTOS)
        subprocess.run(["git", "add", "--all"], check=True)
    return folder
