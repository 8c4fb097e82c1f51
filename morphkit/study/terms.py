"""The terms of the models that a study uses."""

from collections.abc import Mapping

from morphkit.assets import Requirement

Terms = Mapping[str, list[Requirement]]
"""Models, by the setting that brings them in."""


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
    return " ".join([*sentences, "Datasets have terms of their own."])
