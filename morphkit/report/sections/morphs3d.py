"""3D morphs: G-MAP as the 3D paper reports it, how well the faces were registered, and views."""

from collections.abc import Iterator

from morphkit.faces3d.render import render, shaded
from morphkit.files import read_json
from morphkit.metrics.definitions import labels
from morphkit.report.blocks import DASH, Block, Gallery, Number, Picture, Section, Table, number
from morphkit.report.pivot import in_words, listed
from morphkit.report.sections.context import Context
from morphkit.study.faces3d import read_face
from morphkit.study.image_sets import read_set, references
from morphkit.study.layout import cloud_file, model_folder

# The paper's Table I by kind or group of systems: its 3D-2D-3D baseline, and its own method.
_PAPER = {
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
_SIDE_DEGREES = 70


def _table(context: Context) -> Table:
    results, systems, methods = context.results, context.summary.systems, context.methods
    beside = context.study.datasets3d[context.dataset].model.follows_paper

    def row(title: str, system: str, metric: str, kind: str) -> list[str | Number]:
        own = [number(results.one(system=system, method=method, metric=metric)) for method in methods]
        misses = number(results.one(system=system, metric="fnmr")) if system in systems else Number("")
        paper = [Number(f"{value:g}") for value in _PAPER.get(kind, ())] or [Number(DASH)] * 2
        return [title, misses, *own, *(paper if beside else [])]

    rows = []
    for group in _GROUPS:
        members = {name: system.kind for name, system in systems.items() if system.group == group}
        rows += [row(f"{name} ({group})", name, "gmap_ma_acquired", kind) for name, kind in members.items()]
        if group in context.summary.groups:
            rows.append(row(f"MAMF: {group}", group, "gmap_mamf_acquired", group))
    header = ["System", "FNMR", *methods, *(["Paper: 3D-2D-3D", "Paper: BCPD"] if beside else [])]
    note = "Failures to acquire are left out, as in the paper. A system with a high FNMR is weak, not safe."
    if beside:
        present = {*_GROUPS, *(system.kind for system in systems.values())}
        absent = [kind for kind in _PAPER if kind not in present]
        rows += [row(f"{kind} (not run)", kind, "gmap_ma_acquired", kind) for kind in absent]
        note += (
            " The last two columns are the paper's Table I, at 0.1% FMR. Its subjects, pairs and trained networks are "
            "not public, so they differ from this study's."
        )
        if not any(entry.gender for entry in read_set(context.dataset)):
            note += " No genders were given, so pairs mix them; the paper's do not."
    title = f"G-MAP-MA and MAMF at {context.params.evaluation.fmr_percent:g}% FMR"
    return Table(context.name("gmap_3d"), title, header, rows, note + context.why_empty("threshold"))


def _findings(context: Context) -> Iterator[str]:
    for group, systems in context.summary.groups.items():
        rows = [
            row for row in context.results.where(system=group, metric="gmap_mamf_acquired") if row.value is not None
        ]
        misses = [row.value or 0 for name in systems for row in context.results.where(system=name, metric="fnmr")]
        if rows:
            rates = listed([f"{in_words(row)} for {row.method}" for row in rows])
            yield f"On {group}, G-MAP-MAMF is {rates}; the systems' highest FNMR is {max(misses):.1f}%."


def _training(context: Context) -> Iterator[str]:
    for name in context.params.depth_recognizers:
        if record := read_json(model_folder(context.dataset, name) / "training.json"):
            text = f"{name} was trained for {record['steps']:,} steps on {record['data']}."
            if record["failures"]:
                text += f" {len(record['failures']):,} unusable scans are listed in its training.json."
            yield text


def _quality(context: Context) -> Table:
    rows: list[list[str | Number]] = [
        [
            method,
            *(number(context.results.one(method=method, metric=metric), digits=2) for metric in _QUALITY),
            *(
                Number(f"{row.value:,.0f}", f"of {row.n:,}")
                for row in context.results.where(method=method, metric="not_made")
            ),
        ]
        for method in context.params.methods3d
    ]
    note = (
        "Means in millimetres. The residual is from the moved first face to the second. The others are differences "
        "between depth maps: a midway morph is half the last from each face. A registration that did not converge "
        "makes no morph, and is listed under Failures."
    )
    return Table(
        context.name("registration"), "Registration and shape", ["Method", *_QUALITY.values(), "Not made"], rows, note
    )


def _strip(dataset: str, view: str, caption: str, *, morph: bool) -> list[Picture]:
    face = read_face(cloud_file(dataset, view))
    front, side = render(face), render(face, yaw=_SIDE_DEGREES)
    return [Picture(image, caption, morph) for image in (front.colour, side.colour, shaded(side.depth))]


def _views(context: Context) -> Iterator[Gallery]:
    """The first pairs that have a morph, whatever their scores."""
    photos = references(read_set(context.dataset))
    pairs = (own for own in zip(*(read_set(context.dataset, method) for method in context.methods), strict=True))
    for morphs in [own for own in pairs if any(entry.file for entry in own)][:_PAIRS_SHOWN]:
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
    blocks: list[Block] = [_table(context), *_training(context), _quality(context), *_views(context)]
    return [Section("3D morphs", blocks, list(_findings(context)))]
