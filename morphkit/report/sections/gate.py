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
            findings.append(f"in {views[0].medium_name(medium)}, {listed(rates)}")
    start = f"The share of morphs that pass both {lead} and a detector is: "
    caveat = "One matching probe of each contributor is enough here, so it can exceed the rates averaged over probes."
    return [f"{start}{'; '.join(findings)}. {caveat}"] if findings else []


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
        f"A morph passes if each contributor has a digital probe that matches it, with each recogniser at the "
        "threshold of the other sections, while the detector, set to "
        f"{context.params.detection.bpcer_percent:g}% BSCER in that medium and fold, raises no alarm. "
        "Without a detector this is MinMax MMPMR. An image that either system fails on does not pass."
    )
    reasons = dict.fromkeys(view.about.notes["gate"] for view in views if "gate" in view.about.notes)
    note = " ".join(f"Left empty: {reason}." for reason in reasons) + context.why_empty("threshold")
    for view in views:
        if (folds := view.about.run.folds) and folds.morphs < folds.of_morphs:
            note += f" {view.name} is tested on {folds.morphs:,} of the {folds.of_morphs:,} morphs."
    header = ["Morphs in", "Method", "Detector", "Trained on", *systems]
    table = Table(context.name("gate"), "Morphs that pass the detector and the recogniser", header, rows, note.strip())
    proper = [view for view in views if not view.about.run.control]
    return Section("The whole gate", [intro, table], _findings(context, proper) if proper else [])
