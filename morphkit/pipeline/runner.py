"""Running one stage, as DVC asks for it."""

from importlib import import_module
from importlib.util import find_spec

from morphkit.errors import MorphkitError
from morphkit.files import read_json, sha256
from morphkit.pipeline import links
from morphkit.pipeline.sharing import check_sharing
from morphkit.study.components import load_study
from morphkit.study.layout import PARAMS, STUDY_STAMP
from morphkit.study.restriction import RESTRICTED_REMOTE


def _guard() -> None:
    """Make the checks that matter most again, since `dvc repro --single-item` skips the stage `check`."""
    if links.refresh():
        raise MorphkitError("morphkit or one of its libraries has changed since the last run; run `dvc repro` again")
    if not STUDY_STAMP.is_file() or read_json(STUDY_STAMP)["params"] != sha256(PARAMS):
        from morphkit.pipeline.protection import protect_study

        study = load_study()
        protect_study(restrict=study.params.remote == RESTRICTED_REMOTE)
        check_sharing(study)


def run_stage(name: str, *arguments: str) -> None:
    module = f"morphkit.pipeline.stages.{name}"
    if not name.isidentifier() or not find_spec(module):
        raise MorphkitError(f"no stage '{name}' in this version of morphkit")
    if name not in ("link", "check"):
        _guard()
    import_module(module).run(*arguments)
