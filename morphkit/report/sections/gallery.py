"""The strongest and weakest morphs, between their contributors."""

from itertools import groupby

from morphkit.evaluation.summary import GalleryMorph
from morphkit.images import read_image
from morphkit.report.blocks import Block, Gallery, Picture, Section
from morphkit.report.sections.context import Context
from morphkit.study.layout import medium_folder


def strip(context: Context, item: GalleryMorph, *, scores: bool = True) -> list[Picture]:
    """A morph between its contributors. With `scores`, each contributor has the morph's best score against them."""
    a, b = (
        f"{subject}: {score:.3f}" if scores else subject
        for subject, score in zip(item.subjects, item.scores, strict=True)
    )
    captions = [a, f"{item.method} morph of {' and '.join(item.subjects)}", b]
    return [
        Picture(read_image(medium_folder(context.dataset) / file), caption, morph=position == 1)
        for position, (file, caption) in enumerate(zip(item.files, captions, strict=True))
        if file
    ]


def sections(context: Context) -> list[Section]:
    lead = context.summary.lead
    higher = any(each.higher_is_match for each in context.summary.curves if each.system == lead)
    direction = "higher" if higher else "lower"
    blocks: list[Block] = [
        f"Each digital morph stands between the two people it is made from. Under each person is the morph's best "
        f"score on {lead} against that person's probes; {direction} is more alike. Morphs are ranked by the worse of "
        "their two scores."
    ]
    for (method, rank), items in groupby(context.summary.gallery, lambda item: (item.method, item.rank)):
        strips = [strip(context, item) for item in items]
        blocks.append(Gallery(f"The {rank} {method} morphs", strips))
    return [Section("Gallery", blocks)] if len(blocks) > 1 else []
