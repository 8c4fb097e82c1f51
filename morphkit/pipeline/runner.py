"""Running one stage, as DVC asks for it."""

from functools import partial
from importlib import import_module
from importlib.util import find_spec
from itertools import chain
from pathlib import Path

from morphkit.errors import MorphkitError
from morphkit.files import read_json, sha256
from morphkit.parallel import keep_freed_memory
from morphkit.pipeline import links
from morphkit.pipeline.sharing import check_sharing
from morphkit.study.components import load_study
from morphkit.study.layout import PARAMS, STUDY_STAMP
from morphkit.study.restriction import RESTRICTED_REMOTE
from morphkit.study.side_files import noting_side_files
from morphkit.study.stamps import watched_files

_MODULES = {"scans": "clouds"}  # users say "scans" of 3D faces, and the code only of paper


def _guard() -> None:
    """Make the checks that matter most again, since `dvc repro --single-item` skips the stage `check`."""
    if links.refresh():
        raise MorphkitError("morphkit or one of its libraries has changed since the last run; run `dvc repro` again")
    if not STUDY_STAMP.is_file() or read_json(STUDY_STAMP)["params"] != sha256(PARAMS):
        from morphkit.pipeline.protection import protect_study

        study = load_study()
        protect_study(restrict=study.params.remote == RESTRICTED_REMOTE)
        check_sharing(study)


def _watched(names: list[str]) -> set[Path]:
    """The files that the code of the named components may read, as far as it is a user's."""
    study, found = load_study(), set[Path]()
    for section in study.sections.values():
        for component in (section[name] for name in names if name in section):
            if component.user_code:
                found.update(chain(*watched_files(component.user_code, study.input_files())))
    return found


def run_stage(name: str, *arguments: str) -> None:
    module = f"morphkit.pipeline.stages.{_MODULES.get(name, name)}"
    if not name.isidentifier() or not find_spec(module):
        raise MorphkitError(f"no stage '{name}' in this version of morphkit")
    if name in ("link", "check"):
        import_module(module).run()
        return
    _guard()
    keep_freed_memory()
    with noting_side_files(partial(_watched, list(arguments))):
        import_module(module).run(*arguments)
