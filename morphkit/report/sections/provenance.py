"""What made these results."""

from morphkit.files import read_json
from morphkit.report.blocks import Block, Chapter, Listing, Section, Table
from morphkit.report.sections.context import Context
from morphkit.study.detector_scores import DetectorRun
from morphkit.study.git import git
from morphkit.study.layout import PARAMS, STAMPS, STUDY_STAMP
from morphkit.study.templates import System
from morphkit.study.terms import commercial_use, models_of
from morphkit.tables import read_text


def _commit() -> str:
    commit = git("rev-parse", "--verify", "--quiet", "HEAD").strip()
    if not commit:
        return "none yet"
    return commit + (", with params.yaml changed since" if git("status", "--porcelain", "--", str(PARAMS)) else "")


def chapter(contexts: list[Context]) -> Chapter:
    run = [["Commit", _commit()], *([name, version] for name, version in read_json(STUDY_STAMP)["versions"].items())]
    summaries = [context.summary for context in contexts]
    used: list[tuple[str, System | DetectorRun]] = [
        *(item for each in summaries for item in (*each.systems.items(), *each.extractors.items())),
        *((name, detector.run) for each in summaries for name, detector in each.detectors.items()),
    ]
    models = {
        (name, model.kind, f"{model.device}, {model.precision}", file, sha256)
        for name, model in used
        for file, sha256 in model.weights.items() or [("", "")]
    }
    inputs = [
        [f"{section}.{name}", path, sha256]
        for section, names in contexts[0].study.sections.items()
        for name in names
        for path, sha256 in read_json(STAMPS / section / name)["files"].items()
    ]
    credits = dict.fromkeys(context.source.credit for context in contexts if context.source.credit)
    needed = models_of(contexts[0].study)
    terms = [[entry, each.what, each.terms] for entry, own in needed.items() for each in own]
    blocks: list[Block] = [
        *(f"Data: {credit}." for credit in credits),
        Table("versions", "Commit and versions", ["", "Version"], run),
        Table("models", "Models", ["Name", "Kind", "Device", "Weights", "SHA-256"], sorted(models)),
        Table("terms", "The models' terms", ["Setting", "Model", "Terms"], terms),
        commercial_use(needed),
        *([Table("inputs", "Your own files", ["Entry", "Path", "SHA-256"], inputs)] if inputs else []),
        Listing("params.yaml", read_text(PARAMS)),
    ]
    return Chapter("Provenance", [Section("Settings and versions", blocks)])
