"""Protect the study and check params.yaml before any work starts; then write the stamps that other stages depend on."""

from pathlib import Path
from typing import Any

from morphkit.files import sha256, staged_folder, write_bytes, write_json
from morphkit.fingerprint import code_digest
from morphkit.pipeline import links
from morphkit.pipeline.limits import check_study
from morphkit.pipeline.protection import protect_study
from morphkit.pipeline.scaffold import ALWAYS_CHECK, set_switch
from morphkit.pipeline.snapshots import synchronise_inputs
from morphkit.pipeline.upgrade import check_pipeline
from morphkit.pipeline.validation import validate
from morphkit.pipeline.versions import versions
from morphkit.study.comparisons import non_mated_sample
from morphkit.study.components import Component, load_study
from morphkit.study.layout import CLOUDS, PARAMS, STAMPS
from morphkit.study.progress import say
from morphkit.study.restriction import RESTRICTED_REMOTE, is_restricted_study


def _sampling(component: Component[Any]) -> dict[str, int]:
    """What decides a closed recogniser's sample of non-mated pairs."""
    if component.section != "recognizers" or component.gives_templates:
        return {}
    return {"non_mated": non_mated_sample(component), "seed": component.study.params.seed}


def run() -> None:
    links.refresh()
    check_pipeline()
    study = load_study()
    params = study.params
    notices = protect_study(restrict=params.remote == RESTRICTED_REMOTE)
    if is_restricted_study() and params.remote != RESTRICTED_REMOTE:
        notices.append(f"This study is restricted, so `remote` in {PARAMS} has no effect.")
    check_study(load_study())  # a study of its own, since `study` must not list inputs that are yet to be restored
    for pointer in synchronise_inputs():
        say(f"Saved {pointer.with_suffix('')} as it is now; commit {pointer}.")
    validate(study)
    for notice in notices:
        say(notice)
    set_switch(ALWAYS_CHECK, on=any(each.user_code and each.user_code.reach_outside for each in study.components()))
    with staged_folder(STAMPS) as folder:
        write_json(
            folder / "study", {"params": sha256(PARAMS), "restricted": is_restricted_study(), "versions": versions()}
        )
        for stage in Path(__file__).parent.glob("[a-z]*.py"):
            write_json(folder / "stages" / stage.stem, code_digest(f"{__package__}.{stage.stem}"))
        for name, section in study.sections.items():
            write_json(folder / "names" / name, list(section))
        write_json(folder / "names" / "warps", params.detection.warps_from)
        for component in study.components():
            write_json(folder / component.section / component.name, component.stamp | _sampling(component))
    write_bytes(CLOUDS / "about.txt", b"The 3D faces and morphs of each dataset under `datasets3d`.\n")
