"""The whole gate: morphs that pass both a detector and a recogniser."""

from morphkit.report.blocks import Number, Section, Table, number
from morphkit.report.pivot import in_words, listed
from morphkit.report.sections.context import Context
from morphkit.report.sections.detector_view import DetectorView
from morphkit.study.layout import DIGITAL


def _findings(context: Context, views: list[DetectorView]) -> list[str]:
    lead, findings = context.summary.lead, []
    for medium in views[0].media:
        found = {view.name: view.get(view.default, medium, f"gate_{lead}") for view in views}
        if rates := [f"{in_words(row)} with {name}" for name, row in found.items() if row and row.value is not None]:
            findings.append(
                f"In the medium '{medium}'{' (no warps)' * (medium in views[0].about.unwarped)}, the share of "
                f"morphs that pass both {lead} and a detector is {listed(rates)}."
            )
    caveat = (
        "Here one matching probe of each person is enough. These rates can therefore be higher than the verdict's, "
        "which are averaged over the probes."
    )
    return [*findings, caveat] if findings and not context.repeats("minmax_mmpmr", "prodavg_mmpmr") else findings


def section(context: Context, views: list[DetectorView]) -> Section:
    systems, alone = context.summary.systems, context.results.where(metric="minmax_mmpmr", probe=DIGITAL)
    rows: list[list[str | Number]] = []
    for medium in views[0].media:
        for method in (each for each in views[0].methods if views[0].get(views[0].first, medium, "d_eer", each)):
            case = [views[0].medium_name(medium), method]
            own = alone.where(enrolled=medium, method=method)
            rows.append([*case, "none", "", *(number(own.one(system=system)) for system in systems)])
            for view in views:
                for training in dict.fromkeys([view.first, view.default]):
                    rates = (view.show(training, medium, f"gate_{system}", method) for system in systems)
                    rows.append([*case, view.label, view.trained_on(training), *rates])
    intro = (
        "A morph passes the gate if the detector raises no alarm, and the recogniser matches it with at least one "
        "digital probe of each person. In each medium and fold, the detector is set to raise a false alarm on "
        f"at most {context.params.detection.bpcer_percent:g}% of bona fides (BSCER). "
        "The recogniser has the same threshold as "
        "in the other sections. An image that either of them cannot use does not pass. The rows without a detector "
        "are MinMax MMPMR."
    )
    reasons = dict.fromkeys(view.about.notes["gate"] for view in views if "gate" in view.about.notes)
    note = " ".join(f"Some figures are left empty, because {reason}." for reason in reasons) + context.why_empty(
        "threshold"
    )
    for view in views:
        if (folds := view.about.run.folds) and folds.morphs < folds.of_morphs:
            note += f" {view.name} is tested on {folds.morphs:,} of the {folds.of_morphs:,} morphs."
    header = ["Morphs in", "Method", "Detector", "Trained on", *systems]
    table = Table(context.name("gate"), "Morphs that pass the detector and the recogniser", header, rows, note.strip())
    proper = [view for view in views if not view.about.run.control]
    return Section(
        "The whole gate: detector and recogniser together", [intro, table], _findings(context, proper) if proper else []
    )
