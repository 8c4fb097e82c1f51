"""Write the report."""

from morphkit.files import staged_folder, write_bytes
from morphkit.report.brief import brief_pdf
from morphkit.report.contents import chapters_of, contexts_of
from morphkit.report.page import render_page, write_figures, write_tables
from morphkit.report.study_brief import study_brief
from morphkit.study.components import load_study
from morphkit.study.layout import PRIVATE_REPORT, REPORTS
from morphkit.study.progress import say
from morphkit.study.restriction import is_restricted_study


def run() -> None:
    chapters = chapters_of(contexts := contexts_of(load_study()))
    with staged_folder(REPORTS / "figures") as folder:
        figures = write_figures(chapters, folder)
    with staged_folder(REPORTS / "tables") as folder:
        write_tables(chapters, folder)
    restricted = is_restricted_study()
    page = render_page(chapters, figures, faces=not restricted)
    with_faces = render_page(chapters, figures, restricted=True) if restricted else page
    write_bytes(PRIVATE_REPORT, with_faces.encode())
    write_bytes(REPORTS / "index.html", page.encode())
    write_bytes(REPORTS / "summary.pdf", brief_pdf(study_brief(contexts, faces=not restricted)))
    say(
        f"Wrote {REPORTS / 'summary.pdf'} and {REPORTS / 'index.html'}"
        + (f"; its faces are only in {PRIVATE_REPORT}" if restricted else "")
    )
