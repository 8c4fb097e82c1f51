"""FID and KID."""

from morphkit.evaluation.results import Result
from morphkit.metrics.definitions import labels
from morphkit.report.blocks import DASH, Number, Section, Table
from morphkit.report.pivot import by_metric, pivot
from morphkit.report.sections.context import Context

_EXTRACTORS = {"pytorch_fid": "pytorch-fid's Inception", "timm_inception": "timm's inception_v3.tv_in1k"}


def _show(result: Result | None) -> Number:
    if result is None or result.value is None:
        return Number(DASH)
    if result.metric == "fid_bona_fides":
        return Number(f"{result.n:,}")
    return Number(f"{result.value:.4g}", f"{result.n:,} morphs" if result.metric == "fid" else "")


def sections(context: Context) -> list[Section]:
    tables = []
    for name, extractor in context.summary.extractors.items():
        kind = extractor.kind
        title = f"FID and KID with {_EXTRACTORS.get(kind, kind)}"
        if name not in context.params.extractors:
            title = f"FID and KID computed on {kind}'s embeddings, in place of the usual Inception features"
        columns = by_metric(labels("fid", "fid_floor", "kid", "kid_floor", "fid_bona_fides"))
        header, rows = pivot(context.results.where(system=name), ["method", "scenario"], columns, _show)
        note = (
            "Lower means that the morphs look more like the bona fides. The morphs are in the first medium, and the "
            "bona fides in the second. A floor is the distance between two random halves of those bona fides. FID "
            "comes out too high for small sets, and the halves are smaller than the sets compared, so FID can be "
            "lower than its floor. KID has no such bias. Do not compare values from different feature extractors."
        )
        if bounds := [row.value or 0 for row in context.results.where(system=name, metric="kid_error_bound")]:
            note += (
                " With so many images, KID is taken over a random part of their pairs. It is within "
                f"{max(bounds):.2g} of its value over all pairs (three standard errors)."
            )
        if rows:
            tables.append(Table(context.name("fid", name), title, header, rows, note))
    return [Section("Fidelity", tables)] if tables else []
