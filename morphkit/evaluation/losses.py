"""The images that are missing from the rates: counted, and listed with their reasons."""

from morphkit.evaluation.collector import Failure
from morphkit.evaluation.colour import colour_plan
from morphkit.evaluation.state import Evaluation
from morphkit.metrics.definitions import METRICS
from morphkit.study.layout import BONA_FIDE, DIGITAL


def add_counts(found: Evaluation) -> None:
    """Add how many images of each set are unusable, left out, or not scanned yet."""
    plan, add = found.plan, found.collector.add_value
    for name in (BONA_FIDE, *plan.morphs):
        method, total = "" if name == BONA_FIDE else name, plan.total(name)
        add(found.case(method), METRICS["not_made" if method else "unusable_photos"], plan.not_made(name), total)
        if left_out := plan.left_out(name):
            add(found.case(method), METRICS["left_out"], left_out, total)
        for medium in plan.all_media:
            if pending := plan.pending(medium, name):
                add(found.case(method, (medium, medium)), METRICS["pending"], pending, total)


def add_colourless(found: Evaluation) -> None:
    """Count and list the 3D faces and morphs that the colour results leave out."""
    if not found.is_3d or "colour" not in found.study.datasets3d[found.dataset].model.scored_on:
        return
    every, kept = (
        {BONA_FIDE: plan.references + plan.probes, **plan.morphs} for plan in (found.plan, colour_plan(found.plan))
    )
    for name, entries in every.items():
        if lost := sorted(set(entries) - set(kept[name])):
            case = found.case("" if name == BONA_FIDE else name)
            found.collector.add_value(case, METRICS["left_out_of_colour"], len(lost), len(entries))
        for entry in lost:
            reason = f"left out of the colour results: {entry.no_colour or 'a contributor has no probe with colour'}"
            found.collector.failures.append(Failure(found.dataset, DIGITAL, name, entry.name, "", reason))


def add_failures(found: Evaluation) -> None:
    """List each unusable image, and each that a recogniser failed to acquire."""
    failures = found.collector.failures
    for medium, name, entry in found.plan.failures():
        failures.append(Failure(found.dataset, medium, name, entry.name, "", entry.failure))
    for system, store in found.systems.items():
        for (medium, name), entries in found.plan.sets.items():
            for entry in entries:
                # A control's entries point at bona fides, whose failures are listed once, as theirs.
                if entry.file.startswith(f"{name}/") and (reason := store.failures.get(f"{medium}/{entry.file}")):
                    failures.append(Failure(found.dataset, medium, name, entry.name, system, reason))
