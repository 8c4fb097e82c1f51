"""Embedding, morphing and photos to scores on FRLL, with empty caches."""

import tempfile
import time
from importlib.util import find_spec
from itertools import pairwise
from pathlib import Path

import numpy as np

from benchmarks.harness import Timing, best_of, new_study, timed_command
from benchmarks.plain_script import PlainScript
from morphkit import compare_photos, load_recognizer, morph_images, morph_photos, read_image
from morphkit.datasets.frll import Frll
from morphkit.faces.align import dlib_chip, five_points
from morphkit.faces.detect import find_face
from morphkit.faces.portrait import make_portrait
from morphkit.metrics.table import Results, read_results
from morphkit.tables import read_own_table

PLAIN_MORPHS = 300  # the plain script's time is linear in them


def embedding(portraits):
    chips = [dlib_chip(each.image, find_face(each.image, alone=False)) for each in portraits]
    recognizer, network = load_recognizer("dlib"), PlainScript().network
    ours, found = best_of(lambda: recognizer.embed(np.stack(chips * 4)), 5)
    theirs, expected = best_of(lambda: np.array(network.compute_face_descriptor(chips)), 2)
    note = f"largest difference {np.abs(found[: len(chips)] - expected).max():.0e}"
    return Timing("`embed`, dlib, per chip", ours / len(found), "dlib", theirs / len(chips), note=note)


def morphing(portraits):
    pairs = list(pairwise(portraits))

    def per_morph(morph):
        return best_of(lambda: [morph(a, b).shape for a, b in pairs], 5)[0] / len(pairs)

    ours = per_morph(lambda a, b: morph_images(a.image, b.image, a.landmarks, b.landmarks))
    if not find_spec("ubo_morph"):
        return Timing("`morph_images`, per morph", ours, "ubo-morph is not installed")
    import ubo_morph

    def ubo(a, b):
        marks = [ubo_morph.Landmarks(*five_points(each.landmarks)[1::-1], each.landmarks) for each in (a, b)]
        return ubo_morph.morph_with_landmarks(a.image, b.image, *marks, automatic_retouching=False)

    return Timing("`morph_images`, per morph", ours, "ubo-morph, retouching off", per_morph(ubo))


def two_photos(a, b, folder):
    out = folder / "morph.png"
    yield Timing("`morph_photos`, warm", best_of(lambda: morph_photos(a, b, out))[0])
    recognizer = load_recognizer("dlib")
    yield Timing("`compare_photos`, warm", best_of(lambda: compare_photos(a, b, recognizer))[0])
    for arguments in (["--help"], ["morph", a, b, "-o", out], ["compare", a, b]):
        seconds, peak = min(timed_command("morphkit", *arguments) for _ in range(3))
        yield Timing(f"`morphkit {arguments[0]}`", seconds, peak_mb=peak)


def photos_to_scores(samples, folder):
    study = new_study(
        folder / "frll", "frll", only_2d=True, methods={"landmark": {}}, media={}, recognizers={"dlib": {}}
    )
    seconds, peak = timed_command("dvc", "repro", "results", cwd=study)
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
    ours = Results(read_results(study / "reports/results.csv")).one(metric="threshold").value
    rows = read_own_table(study / "data/results/frll/scores/digital-digital/morphs/landmark.csv")
    rejected = {row["morph"] for row in rows if float(row["score"]) >= ours}
    rates = [100 * np.mean(each) for each in ([" + ".join(pair) not in rejected for pair in chosen], worse < threshold)]
    note = (
        f"MMPMR on the script's pairs {rates[0]:.0f} against {rates[1]:.0f}, thresholds {ours:.3f} and {threshold:.3f}"
    )
    return Timing("`dvc repro`, 204 photos to 1,230 scored morphs", seconds, "plain script", plain, peak, note)


def measure():
    samples = Frll().samples()
    portraits = [make_portrait(read_image(sample.path)) for sample in samples[:64:2]]
    yield embedding(portraits)
    yield morphing(portraits)
    with tempfile.TemporaryDirectory() as folder:
        yield from two_photos(samples[0].path, samples[2].path, Path(folder))
        yield photos_to_scores(samples, Path(folder))
