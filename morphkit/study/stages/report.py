"""Write the report."""

from morphkit.files import read_json, staged_folder, write_bytes
from morphkit.metrics.table import Results, read_results
from morphkit.report.blocks import Chapter
from morphkit.report.page import render_page, write_figures, write_tables
from morphkit.study.layout import PRIVATE_REPORT, REPORTS, RESULTS
from morphkit.study.params import load_params
from morphkit.study.progress import say
from morphkit.study.restriction import is_restricted_study
from morphkit.study.sections import (
    attack_potential,
    detection,
    failures,
    fidelity,
    gallery,
    groups,
    media,
    print_runs,
    print_scan_paper,
    provenance,
    recognition,
    scans,
    vulnerability,
)
from morphkit.study.sections.context import Context

_ORDER = (
    scans,
    vulnerability,
    media,
    print_scan_paper,
    attack_potential,
    detection,
    recognition,
    fidelity,
    groups,
    print_runs,
    gallery,
    failures,
)


def _chapter(context: Context) -> Chapter:
    sections = [section for module in _ORDER for section in module.sections(context)]
    return Chapter(context.dataset, sections, getattr(context.source, "label", ""))


def run() -> None:
    params, results = load_params(), Results(read_results(REPORTS / "results.csv"))
    contexts = [
        Context(
            params,
            name,
            params.build(section, name),
            results.where(dataset=name),
            read_json(RESULTS / name / "summary.json"),
        )
        for section in ("datasets", "datasets3d")
        for name in params.entries(section)
    ]
    chapters = [*map(_chapter, contexts), provenance.chapter(contexts)]
    with staged_folder(REPORTS / "figures") as folder:
        figures = write_figures(chapters, folder)
    with staged_folder(REPORTS / "tables") as folder:
        write_tables(chapters, folder)
    restricted = is_restricted_study()
    page = render_page(chapters, figures, faces=not restricted)
    with_faces = render_page(chapters, figures, restricted=True) if restricted else page
    write_bytes(PRIVATE_REPORT, with_faces.encode())
    write_bytes(REPORTS / "index.html", page.encode())
    say(f"Wrote {REPORTS / 'index.html'}" + (f"; its faces are only in {PRIVATE_REPORT}" if restricted else ""))
