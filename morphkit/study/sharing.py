"""Which entries of params.yaml are restricted."""

from morphkit.errors import MorphkitError
from morphkit.study.layout import PARAMS, is_pair_list
from morphkit.study.params import SECTIONS, Params
from morphkit.study.restriction import RESTRICTED_REMOTE, is_restricted_study
from morphkit.study.stamps import input_paths


def is_restricted(params: Params, section: str, name: str) -> bool:
    """As the entry says; else if its kind is, or if it uses files of the user's other than modules and pair lists."""
    stated = params.entries(section)[name].get("restricted")
    if stated is not None:
        return stated
    paths = input_paths(params, section, name)
    data = [path for path in paths if not (path.suffix == ".py" or is_pair_list(path))]
    return bool(getattr(params.build(section, name), "restricted", False) or data)


def check_sharing(params: Params) -> None:
    """Refuse restricted data in an open study. Restricting a study is for good, so the user has to ask for it."""
    if is_restricted_study() or params.remote == RESTRICTED_REMOTE:
        return
    for section in SECTIONS:
        for name in params.entries(section):
            if is_restricted(params, section, name):
                raise MorphkitError(
                    f"{PARAMS}: {section}.{name} is restricted, so set `remote: {RESTRICTED_REMOTE}`, which restricts "
                    "the study for good; or, if anyone may have it, give that entry `restricted: false`"
                )
