"""A study of any size that has templates and no images, on which the stage `results` can run."""

from itertools import chain
from pathlib import Path

import numpy as np

from morphkit.datasets.pairs import PairRule, pairs_by_rule
from morphkit.study.image_sets import IndexEntry
from morphkit.study.layout import measurements
from morphkit.study.plan import ComparisonPlan
from morphkit.study.templates import System, write_templates

PARAMS = """
datasets: {d: {kind: orl}}
portrait: {}
methods: {blend: {kind: landmark}}
media: {}
recognizers: {made_up: {kind: dlib}}
extractors: {}
detectors: {}
detection: {}
datasets3d: {}
methods3d: {}
depth_recognizers: {}
evaluation: {%s}
seed: 0
remote: ""
"""


def write_study(
    subjects, pairs, *, size=512, probes=1, noise=1.5, failing=0, evaluation="fid_on_embeddings: made_up", **system
):
    """Write it in the current folder. Subjects of one gender or ethnicity look alike, and some have neither."""
    Path("params.yaml").write_text(PARAMS % evaluation)
    rng = np.random.default_rng(0)
    genders, origins = rng.choice(3, subjects, p=[0.5, 0.48, 0.02]), rng.choice(4, subjects, p=[0.6, 0.2, 0.15, 0.05])
    people = {
        f"s{at}": {"gender": ["female", "male", ""][gender], "ethnicity": "wxyz"[origin]}
        for at, (gender, origin) in enumerate(zip(genders, origins, strict=True))
    }
    looks = 0.4 * rng.standard_normal((7, size), np.float32)
    faces = rng.standard_normal((subjects, size), np.float32) + looks[genders] + looks[3 + origins]
    spreads = noise * rng.lognormal(0, 0.35, (1 + probes, subjects, 1)).astype(np.float32)
    photos = faces + spreads * rng.standard_normal((1 + probes, subjects, size), np.float32)
    photos /= np.linalg.norm(photos, axis=2, keepdims=True)
    bona_fides = [
        IndexEntry(f"{name}/{shot}.jpg", name, "probe" if shot else "reference", f"bona_fide/{name}-{shot}.png", **own)
        for shot in range(1 + probes)
        for name, own in people.items()
    ]
    chosen = pairs_by_rule(PairRule(rule="sample", count=pairs), people, seed=0)
    morphs = [IndexEntry(f"{a} + {b}", a, "morph", f"blend/{a}+{b}.png", partner=b) for a, b in chosen]
    ComparisonPlan({("digital", "bona_fide"): bona_fides, ("digital", "blend"): morphs}, [], []).write("d")
    references = dict(zip(people, photos[0], strict=True))
    templates = chain(photos.reshape(-1, size), ((references[a] + references[b]) / 1.4 for a, b in chosen))
    files = [f"digital/{entry.file}" for entry in bona_fides + morphs]
    lost = rng.random(len(files)) < failing
    write_templates(
        measurements("d", "templates", "made_up"),
        System(**{"kind": "made_up", "metric": "cosine", "device": "cpu", **system}),
        files,
        ("no face" if failed else each for each, failed in zip(templates, lost, strict=True)),
    )
