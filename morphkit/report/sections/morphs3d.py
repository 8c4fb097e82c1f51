"""3D morphs: G-MAP as Singh and Ramachandra report it, how well the faces were registered, and views."""

from collections.abc import Iterator
from functools import partial

from morphkit.faces3d.render import three_views
from morphkit.files import read_json
from morphkit.metrics.definitions import labels
from morphkit.report.blocks import DASH, Block, Gallery, Number, Picture, Section, Table, number
from morphkit.report.pivot import by_system, in_words, listed, pivot
from morphkit.report.sections.context import Context
from morphkit.report.sections.dimensions import dimension_plots
from morphkit.report.wording import NOT_ADJUSTED
from morphkit.study.faces3d import read_face
from morphkit.study.image_sets import read_set, references
from morphkit.study.layout import cloud_file, model_folder

# Singh and Ramachandra's Table I, by kind or group of systems: their 3D-2D-3D baseline, and their own method.
_ARTICLE = {
    "resnet34": (86.79, 97.93),
    "inception_v3": (81.61, 97.93),
    "vgg16": (96.37, 97.93),
    "mobilenet_v2": (97.67, 97.93),
    "led3d": (100, 100),
    "arcface": (95.85, 100),
    "magface": (87.82, 100),
    "depth": (81.61, 97.93),
    "colour": (87.82, 100),
}
_GROUPS = ("depth", "colour")
_QUALITY = labels("registration_residual_mm", "depth_to_first_mm", "depth_to_second_mm", "depth_between_mm")
_PAIRS_SHOWN = 2
_BASELINE_KIND = "projection"
_SYNTHETIC_DEPTH = (
    "The depth rates depend on how many dimensions the recogniser uses, and heads from a model vary in fewer "
    "dimensions than real ones. Only comparisons between methods carry over to real scans; the rates themselves do not."
)


def _methods(context: Context) -> list[str]:
    """The methods that have results, and then the controls."""
    return [*context.methods, *context.summary.controls]


def _heading(context: Context, method: str) -> str:
    return f"{method} (control)" if method in context.summary.controls else method


def _table(context: Context) -> Table:
    results, systems, methods = context.results, context.summary.systems, _methods(context)
    beside = context.study.datasets3d[context.dataset].model.follows_paper

    def row(title: str, system: str, metric: str, kind: str) -> list[str | Number]:
        own = [number(results.one(system=system, method=method, metric=metric)) for method in methods]
        misses = number(results.one(system=system, metric="fnmr")) if system in systems else Number("")
        quoted = [Number(f"{value:g}") for value in _ARTICLE.get(kind, ())] or [Number(DASH)] * 2
        return [title, misses, *own, *(quoted if beside else [])]

    rows = []
    for group in _GROUPS:
        members = {name: system.kind for name, system in systems.items() if system.group == group}
        rows += [row(f"{name} ({group})", name, "gmap_ma_acquired", kind) for name, kind in members.items()]
        if group in context.summary.groups:
            rows.append(row(f"MAMF: {group}", group, "gmap_mamf_acquired", group))
    header = [
        "System",
        "FNMR",
        *(_heading(context, method) for method in methods),
        *(["Article: 3D-2D-3D", "Article: BCPD"] if beside else []),
    ]
    note = (
        "G-MAP-MA is the percentage of attempts in which a morph matches both people. MAMF is the lowest G-MAP-MA "
        "among the colour systems, or among the depth systems. Attempts that got no score are left out, as in Singh "
        "and Ramachandra's article. A system with a high FNMR also rejects genuine users, so a low rate does not show "
        "that it is secure."
    )
    if beside:
        present = {*_GROUPS, *(system.kind for system in systems.values())}
        absent = [kind for kind in _ARTICLE if kind not in present]
        rows += [row(f"{kind} (not run)", kind, "gmap_ma_acquired", kind) for kind in absent]
        note += (
            " The last two columns are the article's Table I, at 0.1% FMR. Its subjects, "
            "pairs and trained networks are "
            "not public, so they differ from this study's."
        )
        if not any(entry.gender for entry in read_set(context.dataset)):
            note += " No genders were given, so pairs mix them; the article's pairs do not."
    title = f"G-MAP-MA and MAMF, {context.operating_points()}"
    return Table(context.name("gmap_3d"), title, header, rows, note + context.why_empty("threshold"))


def _findings(context: Context) -> Iterator[str]:
    for group, systems in context.summary.groups.items():
        rows = [
            row for row in context.results.where(system=group, metric="gmap_mamf_acquired") if row.value is not None
        ]
        misses = [row.value or 0 for name in systems for row in context.results.where(system=name, metric="fnmr")]
        if rows:
            rates = listed([f"{in_words(row)} for {_heading(context, row.method)}" for row in rows])
            several = len(systems) > 1
            who = f"the least vulnerable of {listed(systems)}" if several else systems[0]
            yield (
                f"On {group}, the rate at which {who} accepts morphs as both people (G-MAP-MAMF) is {rates}. "
                f"{'These systems reject up to' if several else 'It rejects'} {max(misses):.1f}% of genuine users."
            )


def _against_baseline(context: Context) -> Iterator[Table]:
    """Each method's paired difference from `projection`, the article's baseline."""
    for baseline in (name for name in context.methods if context.study.methods3d[name].kind == _BASELINE_KIND):
        columns = by_system(context.results, f"gmap_ma_acquired_difference_from_{baseline}")
        header, rows = pivot(context.results, ["method"], columns, partial(number, signed=True))
        if rows:
            note = f"Each method's G-MAP-MA minus that of {baseline}, in points, on the same subjects. {NOT_ADJUSTED}"
            yield Table(context.name("from", baseline), f"Paired differences from {baseline}", header, rows, note)


def _left_out_of_colour(context: Context) -> Iterator[str]:
    counts = [
        f"{row.value:,.0f} of {row.n:,} {f'{row.method} morphs' if row.method else 'scans'}"
        for row in context.results.where(metric="left_out_of_colour")
    ]
    if counts:
        yield (
            f"The colour results leave out {listed(counts)}, whose colour is missing or spoilt. "
            "They are listed under Failures."
        )


def _training(context: Context) -> Iterator[str]:
    for name in context.params.depth_recognizers:
        if record := read_json(model_folder(context.dataset, name) / "training.json"):
            steps = f" for {record['steps']:,} steps" if "steps" in record else ""
            text = f"{name} was trained{steps} on {record['data']}."
            if record["failures"]:
                text += f" {len(record['failures']):,} unusable scans are listed in its training.json."
            yield text


def _quality(context: Context) -> Table:
    rows: list[list[str | Number]] = [
        [
            method,
            *(number(context.results.one(method=method, metric=metric), digits=2) for metric in _QUALITY),
            number(context.results.one(method=method, metric="guided_by_colour"), digits=0),
            *(
                Number(f"{row.value:,.0f}", f"of {row.n:,}")
                for row in context.results.where(method=method, metric="not_made")
            ),
        ]
        for method in context.params.methods3d
        if context.results.where(method=method, metric="not_made").rows[0].n
    ]
    note = (
        "Distances are means, in millimetres. Registration bends the first face onto the second, and the residual is "
        "the distance that remains. The other three compare depth maps: for a morph that lies midway, the distance to "
        "each face is half of 'First to second'. A registration that did not converge makes no morph, and is listed "
        "under Failures."
    )
    return Table(
        context.name("registration"),
        "Registration and shape",
        ["Method", *_QUALITY.values(), "Guided by colour (%)", "Not made"],
        rows,
        note,
    )


def _strip(dataset: str, view: str, caption: str, *, morph: bool) -> list[Picture]:
    return [Picture(image, caption, morph) for image in three_views(read_face(cloud_file(dataset, view)))]


def _views(context: Context) -> Iterator[Gallery]:
    """The first pairs that have a morph and may be shown, whatever their scores."""
    photos = references(read_set(context.dataset))
    pairs = (own for own in zip(*(read_set(context.dataset, method) for method in context.methods), strict=True))
    for morphs in [own for own in pairs if any(entry.file and not entry.not_shown for entry in own)][:_PAIRS_SHOWN]:
        a, b = morphs[0].subject, morphs[0].partner
        made = [
            (f"{method} morph", each.file) for method, each in zip(context.methods, morphs, strict=True) if each.file
        ]
        faces = [(a, photos[a].file), *made, (b, photos[b].file)]
        strips = [_strip(context.dataset, file, caption, morph=(caption, file) in made) for caption, file in faces]
        yield Gallery(f"Front, side and shape: {a} and {b}", strips)


def sections(context: Context) -> list[Section]:
    if context.dataset not in context.params.datasets3d or not context.params.methods3d:
        return []
    findings = [*_findings(context), *_left_out_of_colour(context)]
    if context.source.label and "depth" in context.summary.groups:
        findings.append(_SYNTHETIC_DEPTH)
    blocks: list[Block] = [_table(context), *_against_baseline(context), *_training(context)]
    blocks += [*dimension_plots(context, _methods(context)), _quality(context)]
    if any(entry.not_shown for entry in read_set(context.dataset) if entry.file):
        blocks.append("The pictures here and in the gallery show only subjects whose faces may be published.")
    return [Section("3D morphs", [*blocks, *_views(context)], findings)]
