"""Everything that the results stage finds for one dataset."""

from collections.abc import Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from morphkit.errors import MorphkitError
from morphkit.files import write_json
from morphkit.metrics.bootstrap import Estimate
from morphkit.metrics.table import Cell, Result
from morphkit.study.catalog import references
from morphkit.study.evaluation.curves import curves, extremes
from morphkit.study.evaluation.detection import evaluate_detectors
from morphkit.study.evaluation.export import export_morphs, export_verification
from morphkit.study.evaluation.fidelity import fidelity_results
from morphkit.study.evaluation.protocol import DIGITAL_SCENARIO, Protocol
from morphkit.study.evaluation.rates import Rates
from morphkit.study.evaluation.scoring import Scores, score
from morphkit.study.layout import BONA_FIDE, DIGITAL
from morphkit.study.params import Params
from morphkit.study.store import Store

FAILURE_COLUMNS = ("dataset", "medium", "set", "name", "system", "reason")


@dataclass(frozen=True)
class Evaluated:
    results: list[Result]
    by_group: list[tuple[str, str, Result]]
    failures: list[tuple[str, ...]]
    summary: dict[str, Any]  # for the report


def _counts(dataset: str, protocol: Protocol) -> Iterator[Result]:
    for name in (BONA_FIDE, *protocol.morphs):
        cell, total = (
            Cell(dataset, "" if name == BONA_FIDE else name, DIGITAL, DIGITAL, ""),
            protocol.total(name),
        )
        yield cell.result(
            "unusable_photos" if name == BONA_FIDE else "not_made", Estimate(protocol.not_made(name)), total
        )
        if protocol.left_out(name):
            yield cell.result("left_out", Estimate(protocol.left_out(name)), total)
        for medium in protocol.all_media:
            if pending := protocol.pending(medium, name):
                yield cell._replace(enrolled=medium, probe=medium).result("pending", Estimate(pending), total)


def _failures(dataset: str, protocol: Protocol, systems: dict[str, Store]) -> Iterator[tuple[str, ...]]:
    for medium, name, entry in protocol.failures():
        yield dataset, medium, name, entry.name, "", entry.failure
    for system, store in systems.items():
        for (medium, name), entries in store.sets.items():
            for entry in entries:
                if entry.file.startswith(f"{name}/") and (reason := store.failures.get(f"{medium}/{entry.file}")):
                    yield dataset, medium, name, entry.name, system, reason


def _gallery(protocol: Protocol, store: Store, scores: Scores) -> Iterator[dict[str, Any]]:
    photos = references(store.sets[DIGITAL, BONA_FIDE])
    for method, attempts in scores.morphs.items():
        for rank, chosen in extremes(attempts, scores.higher_is_match).items():
            for at, best in () if protocol.is_control(method) else chosen:
                morph = protocol.morphs[method][at]
                subjects = [morph.subject, morph.partner]
                a, b = (photos[subject].file if subject in photos else None for subject in subjects)
                yield {
                    "method": method,
                    "rank": rank,
                    "subjects": subjects,
                    "files": [a, morph.file, b],
                    "scores": best,
                }


def _groups_of_systems(systems: dict[str, Store], include_baselines: bool) -> dict[str, list[str]]:
    groups: dict[str, list[str]] = {}
    for name, store in systems.items():
        if include_baselines or not store.system.baseline:
            groups.setdefault(store.system.group, []).append(name)
    return groups


def evaluate(
    params: Params, dataset: str, systems: dict[str, Store], extractors: dict[str, Store], out: Path
) -> Evaluated:
    """Also writes the scores, and the summary that the report draws on, under `out`."""
    lead = min(systems, key=lambda name: systems[name].system.baseline)
    protocol = Protocol(systems[lead].sets, params.detection.warps_from)
    if not (protocol.references and protocol.probes):
        raise MorphkitError(f"{dataset}: the media have no reference and probe in common; scan more, or drop one")
    rates = Rates(dataset, protocol, params.evaluation, params.seed)
    plots, gallery = [], []
    for scenario in protocol.scenarios:
        folder = out / "scores" / "-".join(scenario)
        scores = {name: score(protocol, store, scenario) for name, store in systems.items()}
        for name, each in scores.items():
            rates.add_scenario(name, scenario, each)
            export_verification(folder / "verification" / f"{name}.csv", protocol, each)
            plots.append({"system": name, "scenario": scenario, **curves(each, rates.thresholds[name, scenario][0])})
        export_morphs(folder, protocol, scores, {name: rates.thresholds[name, scenario][0] for name in scores})
        if scenario == DIGITAL_SCENARIO:
            gallery = list(_gallery(protocol, systems[lead], scores[lead]))
    rates.add_changes()
    groups = _groups_of_systems(systems, params.evaluation.include_baselines)
    for group, members in groups.items():
        rates.add_group_of_systems(group, members)
    fidelity = [row for name, store in extractors.items() for row in fidelity_results(dataset, protocol, name, store)]
    detected = evaluate_detectors(params, dataset, protocol, rates.attempts, rates.thresholds, rates.draws)
    summary = {
        "subjects": len(protocol.subjects),
        "references": len(protocol.references),
        "probes": len(protocol.probes),
        "controls": [method for method, morphs in protocol.morphs.items() if morphs and protocol.is_control(method)],
        "systems": {name: asdict(store.system) for name, store in systems.items()},
        "extractors": {name: asdict(store.system) for name, store in extractors.items()},
        "detectors": detected.summary,
        "groups": groups,
        "lead": lead,
        "notes": rates.notes,
        "curves": plots,
        "gallery": gallery,
    }
    write_json(out / "summary.json", summary)
    results = [*rates.results, *fidelity, *detected.results, *_counts(dataset, protocol)]
    return Evaluated(results, rates.by_group, [*_failures(dataset, protocol, systems), *detected.failures], summary)
