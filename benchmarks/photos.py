"""Embedding, morphing and photos to scores on FRLL, with empty caches."""

import tempfile
import time
from functools import partial
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path
from shutil import rmtree

import numpy as np
from PIL import Image

import morphkit
from benchmarks.harness import Timing, best_of, new_study, time_command, time_function, watch
from benchmarks.plain_script import PlainScript
from morphkit import load_recognizer, read_image
from morphkit.datasets.frll import Frll
from morphkit.evaluation.results import Results, load_results
from morphkit.faces.align import dlib_chip, five_points
from morphkit.faces.detect import find_face
from morphkit.faces.portrait import make_portrait
from morphkit.printscan.simulate import SimulatedMedium
from morphkit.tables import read_own_table

PLAIN_MORPHS = 300  # the plain script's time is linear in them


def embedding(chips):
    for kind in ("dlib", "densenet", "lbp"):
        for crops in (chips[:2], chips):
            work = partial(load_recognizer(kind).embed, crops)
            timing = time_function(f"`embed`, {kind}, {len(crops)} chips, each", work, repeats=5, items=len(crops))
            if kind == "dlib":
                peer = partial(PlainScript().network.compute_face_descriptor, list(crops[:32]))
                seconds, expected = best_of(peer, 2)
                note = f"largest difference {np.abs(timing.result[:32] - np.array(expected)).max():.0e}"
                timing = timing.beside("dlib", seconds / len(expected), note)
            yield timing


def morphing(portraits):
    pairs = list(pairwise(portraits))
    timing = time_function(
        f"`morph_images`, {len(portraits[0].image)} px, each",
        lambda: [morphkit.morph_images(a.image, b.image, a.landmarks, b.landmarks).shape for a, b in pairs],
        repeats=5,
        items=len(pairs),
    )
    if not find_spec("ubo_morph"):
        return timing.noting("ubo-morph is not installed")
    import ubo_morph

    def ubo(a, b):
        marks = [ubo_morph.Landmarks(*five_points(each.landmarks)[1::-1], each.landmarks) for each in (a, b)]
        return ubo_morph.morph_with_landmarks(a.image, b.image, *marks, automatic_retouching=False)

    seconds, _ = best_of(lambda: [ubo(a, b).shape for a, b in pairs], 5)
    return timing.beside("ubo-morph without retouching", seconds / len(pairs))


def simulation(image):
    work = partial(SimulatedMedium().apply, image, np.random.default_rng(0))
    return time_function(f"The simulator's `apply`, {len(image)} px", work)


def two_photos(a, b, size, out):
    recognizer = load_recognizer("dlib")
    yield time_function(f"`morph_photos`, {size}", lambda: morphkit.morph_photos(a, b, out).shape)
    yield time_command(f"`morphkit morph`, {size}", "morphkit", "morph", a, b, "-o", out)
    yield time_function(f"`compare_photos`, {size}", lambda: morphkit.compare_photos(a, b, recognizer))
    yield time_command(f"`morphkit compare`, {size}", "morphkit", "compare", a, b)


def enlarged(photo, folder):
    Image.fromarray(read_image(photo)).resize((4900, 4900)).save(path := folder / photo.name, quality=92)
    return path


def other_commands(study):
    yield time_command("`morphkit --help`", "morphkit", "--help")
    yield time_command("`morphkit init`", "morphkit", "init", study, reset=lambda: rmtree(study, ignore_errors=True))
    yield time_command("`morphkit doctor`", "morphkit", "doctor", cwd=study)


def photos_to_scores(samples, folder):
    study = new_study(
        folder / "frll", "frll", only_2d=True, methods={"landmark": {}}, media={}, recognizers={"dlib": {}}
    )
    run = watch("dvc", "repro", "results", cwd=study)
    pairs = [(row["subject_a"], row["subject_b"]) for row in read_own_table(study / "data/pairs/frll.csv")]
    start, script = time.perf_counter(), PlainScript()
    photos = {(sample.subject, sample.role): script.enrol(sample.path) for sample in samples}
    enrolled = time.perf_counter()
    chosen = np.random.default_rng(0).permutation(pairs)[:PLAIN_MORPHS]
    morphs = [script.morph_template(*(photos[who, "reference"] for who in pair), folder / "m.png") for pair in chosen]
    plain = enrolled - start + (time.perf_counter() - enrolled) * len(pairs) / PLAIN_MORPHS
    subjects = {subject for subject, _ in photos}
    others = [photos[a, "reference"][2] - photos[b, "probe"][2] for a in subjects for b in subjects - {a}]
    threshold = np.sort(np.linalg.norm(others, axis=1))[len(others) // 1000]
    worse = [
        max(np.linalg.norm(m - photos[who, "probe"][2]) for who in pair) for m, pair in zip(morphs, chosen, strict=True)
    ]
    ours = Results(load_results(study)).one(metric="threshold").value
    rows = read_own_table(study / "data/results/frll/scores/digital-digital/morphs/landmark.csv")
    rejected = {row["morph"] for row in rows if float(row["score"]) >= ours}
    rates = [100 * np.mean(each) for each in ([" + ".join(pair) not in rejected for pair in chosen], worse < threshold)]
    note = (
        f"MMPMR on the script's pairs {rates[0]:.0f} against {rates[1]:.0f}, thresholds {ours:.3f} and {threshold:.3f}"
    )
    timing = Timing("`dvc repro`, 204 photos to 1,230 scored morphs", run.seconds, peak_mb=run.peak_mb())
    return timing.beside("plain script", plain, note, cold=True)


def measure():
    samples = Frll().samples()
    photos = [read_image(sample.path) for sample in samples[:64:2]]
    small, large = [make_portrait(photo) for photo in photos], [make_portrait(photo, 2400) for photo in photos[:4]]
    chips = [dlib_chip(each.image, find_face(each.image, alone=False)) for each in small]
    yield from embedding(np.stack(chips * 8))
    for portraits in (small, large):
        yield morphing(portraits)
        yield simulation(portraits[0].image)
    with tempfile.TemporaryDirectory() as name:
        folder, pair = Path(name), (samples[0].path, samples[2].path)
        yield from two_photos(*pair, "2 megapixels", folder / "morph.png")
        yield from two_photos(*(enlarged(photo, folder) for photo in pair), "24 megapixels", folder / "morph.png")
        yield from other_commands(folder / "study")
        yield photos_to_scores(samples, folder)
