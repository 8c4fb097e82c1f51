"""Running one stage, as DVC asks for it."""

from importlib import import_module
from importlib.util import find_spec

from morphkit.errors import MorphkitError
from morphkit.files import read_json, sha256
from morphkit.study import links
from morphkit.study.layout import PARAMS, STUDY_STAMP
from morphkit.study.params import load_params
from morphkit.study.restriction import RESTRICTED_REMOTE
from morphkit.study.sharing import check_sharing


def _guard() -> None:
    """What `check` would have seen, had DVC run it: `dvc repro --single-item` does not."""
    if links.refresh():
        raise MorphkitError("morphkit or one of its libraries has changed since the last run; run `dvc repro` again")
    if not STUDY_STAMP.is_file() or read_json(STUDY_STAMP)["params"] != sha256(PARAMS):
        from morphkit.study.protection import protect_study

        params = load_params()
        protect_study(restrict=params.remote == RESTRICTED_REMOTE)
        check_sharing(params)


def run_stage(name: str, *arguments: str) -> None:
    module = f"morphkit.study.stages.{name}"
    if not name.isidentifier() or not find_spec(module):
        raise MorphkitError(f"no stage '{name}' in this version of morphkit")
    if name not in ("link", "check"):
        _guard()
    import_module(module).run(*arguments)
