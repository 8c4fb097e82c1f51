"""The terms of the models that a study uses."""

from collections.abc import Mapping

from morphkit.assets import Requirement
from morphkit.faces.detect import finder_requirements
from morphkit.study.components import Study
from morphkit.study.likeness import Likeness

Terms = Mapping[str, list[Requirement]]
"""Models, by the setting that brings them in."""


def shared_models(study: Study) -> Terms:
    """The models that belong to no entry."""
    return {"portrait.landmarks": finder_requirements(study.finder), "pairs": Likeness(study).requirements()}


def models_of(study: Study) -> Terms:
    """Every model. One in a user's code is listed with unknown terms, unless that code states them."""
    models = dict(shared_models(study))
    for each in study.components():
        if each.section not in ("datasets", "datasets3d"):
            unknown = [Requirement(each.kind, True, "your own code", "your own")] if each.user_code else []
            models[str(each)] = each.requirements or unknown
    return models


def commercial_use(models: Terms) -> str:
    """Sentences on whether any of these models bars commercial use."""

    def named(commercial: bool | None) -> str:
        return "; ".join(
            f"{each.what} ({entry})" for entry, own in models.items() for each in own if each.commercial is commercial
        )

    barring, unknown = named(False), named(None)
    if barring:
        sentences = [f"This study uses models that bar commercial use: {barring}."]
    else:
        sentences = [f"No model in this study {'is known to bar' if unknown else 'bars'} commercial use."]
    if unknown:
        sentences.append(f"Check the terms of {unknown}.")
    return " ".join([*sentences, "This does not cover the datasets, which have their own terms."])
