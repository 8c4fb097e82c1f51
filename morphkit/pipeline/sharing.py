"""Which components are restricted."""

from typing import Any

from morphkit.errors import MorphkitError
from morphkit.study.components import Component, Study
from morphkit.study.layout import INPUTS, PARAMS, is_pair_list
from morphkit.study.restriction import RESTRICTED_REMOTE, is_restricted_study


def is_restricted(component: Component[Any]) -> bool:
    """Whether a component is restricted.

    Its entry's `restricted` decides. Otherwise it is restricted if its kind is, or if it uses the user's data files.
    """
    named = [path for path in component.user_code.paths if INPUTS in path.parents] if component.user_code else []
    data = [path for path in [*component.input_files, *named] if not (path.suffix == ".py" or is_pair_list(path))]
    return component.settings.get(
        "restricted", bool(component.traits.restricted or (data and not component.traits.public_inputs))
    )


def check_sharing(study: Study) -> None:
    """Refuse restricted data in an open study. Restricting a study cannot be undone, so the user has to ask for it."""
    if is_restricted_study() or study.params.remote == RESTRICTED_REMOTE:
        return
    if component := next(filter(is_restricted, study.components()), None):
        raise MorphkitError(
            f"{PARAMS}: {component} is restricted, so its results must not reach a public remote. Set "
            f"`remote: {RESTRICTED_REMOTE}`, which restricts the study permanently. Or, if anyone may have its data, "
            "give that entry `restricted: false`"
        )
