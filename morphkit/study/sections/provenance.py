"""What made these results."""

from morphkit.files import read_json
from morphkit.report.blocks import Block, Chapter, Listing, Section, Table
from morphkit.study.git import git
from morphkit.study.layout import PARAMS, STAMPS, STUDY_STAMP
from morphkit.study.params import SECTIONS
from morphkit.study.sections.context import Context
from morphkit.tables import read_text


def _commit() -> str:
    commit = git("rev-parse", "--verify", "--quiet", "HEAD").strip()
    if not commit:
        return "none yet"
    return commit + (", with params.yaml changed since" if git("status", "--porcelain", "--", str(PARAMS)) else "")


def chapter(contexts: list[Context]) -> Chapter:
    params = contexts[0].params
    run = [["Commit", _commit()], *([name, version] for name, version in read_json(STUDY_STAMP)["versions"].items())]
    models = {
        (name, model["kind"], f"{model['device']}, {model['precision']}", file, sha256)
        for context in contexts
        for part in ("systems", "extractors", "detectors")
        for name, model in context.summary[part].items()
        for file, sha256 in model["weights"].items() or [("", "")]
    }
    inputs = [
        [f"{section}.{name}", path, sha256]
        for section in SECTIONS
        for name in params.entries(section)
        for path, sha256 in read_json(STAMPS / section / name)["files"].items()
    ]
    credits = dict.fromkeys(credit for context in contexts if (credit := getattr(context.source, "credit", "")))
    blocks: list[Block] = [
        *(f"Data: {credit}." for credit in credits),
        Table("versions", "Commit and versions", ["", "Version"], run),
        Table("models", "Models", ["Name", "Kind", "Device", "Weights", "SHA-256"], sorted(models)),
        *([Table("inputs", "Your own files", ["Entry", "Path", "SHA-256"], inputs)] if inputs else []),
        Listing("params.yaml", read_text(PARAMS)),
    ]
    return Chapter("Provenance", [Section("Settings and versions", blocks)])
