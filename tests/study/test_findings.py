"""From made-up templates with known effects to the figures, the findings and the verdict."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from morphkit.evaluation.summary import Summary
from morphkit.pipeline.stages import results
from morphkit.report.blocks import Table
from morphkit.report.contents import contexts_of
from morphkit.report.figures import render
from morphkit.report.overview import risk_chart
from morphkit.report.sections import attack_potential, differences, groups, vulnerability
from morphkit.report.verdict import verdict
from morphkit.study.components import load_study
from morphkit.study.image_sets import IndexEntry
from morphkit.study.layout import RESULTS, measurements
from morphkit.study.plan import ComparisonPlan
from morphkit.study.templates import System, write_templates

SUBJECTS, FEW, SIZE = 60, 14, 64
ETHNICITY = np.where(np.arange(SUBJECTS) < FEW, "few", "many")
PAIRS = [(a, b) for a in range(SUBJECTS) for b in range(a + 1, min(a + 8, SUBJECTS)) if ETHNICITY[a] == ETHNICITY[b]]
METHODS = {"strong": 0.5, "weak": 0.25, "unmorphed": 0}  # the second contributor's share
PARAMS = """
datasets: {d: {kind: orl}}
portrait: {}
methods: {strong: {kind: landmark}, weak: {kind: landmark}, unmorphed: {}}
media: {simulated: {}}
recognizers: {good: {kind: dlib}, blind: {kind: dlib}}
extractors: {}
detectors: {}
detection: {}
datasets3d: {}
methods3d: {}
depth_recognizers: {}
evaluation: {fmr_percent: 1, draws: 200, fid_on_embeddings: good}
seed: 0
remote: ""
"""


def templates(rng, noise):
    """Each set's digital and simulated templates. The few look alike, and the medium harms only morphs."""
    faces = rng.normal(size=(SUBJECTS, SIZE)) + 0.7 * np.outer(ETHNICITY == "few", np.ones(SIZE))
    photos = np.tile(faces, (2, 1)) + rng.normal(0, noise, (2 * SUBJECTS, SIZE))
    first, second = photos[np.array(PAIRS).T]
    found = {"bona_fide": (photos, photos)}
    for method, share in METHODS.items():
        morphs = (1 - share) * first + share * second
        found[method] = morphs, morphs + rng.normal(size=morphs.shape)
    return {name: [each / np.linalg.norm(each, axis=1, keepdims=True) for each in own] for name, own in found.items()}


def evaluated(folder, patch, threshold=None):
    """The report's context for the study, and the templates of its good system."""
    patch.chdir(folder)
    Path("params.yaml").write_text(PARAMS)
    entries = {
        "bona_fide": [
            IndexEntry(f"{at}{role}", str(at), role, f"bona_fide/{at}{role}", ethnicity=str(ETHNICITY[at]))
            for role in ("reference", "probe")
            for at in range(SUBJECTS)
        ],
        **{
            method: [IndexEntry(f"{a}+{b}", str(a), "morph", f"{method}/{a}+{b}", partner=str(b)) for a, b in PAIRS]
            for method in METHODS
        },
    }
    media, rng = ("digital", "simulated"), np.random.default_rng(0)
    sets = {(medium, name): own for medium in media for name, own in entries.items()}
    ComparisonPlan(sets, controls=["unmorphed"], bounds=[]).write("d")
    files = [f"{medium}/{entry.file}" for own in entries.values() for medium in media for entry in own]
    for system, noise in (("blind", 5), ("good", 0.2)):
        made = templates(rng, noise)
        rows = np.concatenate([each for own in made.values() for each in own])
        made_up = System("made_up", "cosine", "cpu", threshold=threshold)
        write_templates(measurements("d", "templates", system), made_up, files, rows)
    results.run()
    (context,) = contexts_of(load_study())
    return context, made


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        yield evaluated(tmp_path_factory.mktemp("findings"), patch)


def findings(module, context):
    return " ".join(text for section in module.sections(context) for text in section.findings)


def test_other_thresholds_against_brute_force(study):
    context, made = study
    references, probes = np.split(made["bona_fide"][0], 2)
    scores, others = references @ probes.T, ~np.eye(SUBJECTS, dtype=bool)

    def rate(medium, percent=1, among=others, morphs=slice(None)):
        threshold = np.sort(scores[among])[::-1][int(among.sum() * percent / 100)]
        weaker = np.einsum("md,mcd->mc", made["strong"][medium], probes[np.array(PAIRS)]).min(1)
        return 100 * np.mean(weaker[morphs] > threshold)

    def found(metric, enrolled="digital"):
        return context.results.one(
            method="strong", system="good", enrolled=enrolled, probe="digital", metric=metric
        ).value

    alike, many = ETHNICITY[:, None] == ETHNICITY, ETHNICITY == "many"
    band = np.mean([rate(1, 3.0**power) - rate(0, 3.0**power) for power in (-1, -0.5, 0, 0.5, 1)])
    assert found("prodavg_mmpmr_matched") == pytest.approx(rate(0, among=others & alike))
    assert found("prodavg_mmpmr_change_kept", "simulated") == pytest.approx(rate(1) - rate(0))
    assert found("prodavg_mmpmr_change_band", "simulated") == pytest.approx(band)
    alone = context.by_group.one(group="many", method="strong", system="good", metric="prodavg_mmpmr_alone")
    assert alone.value == pytest.approx(rate(0, 1, others & np.outer(many, many), many[np.array(PAIRS)[:, 0]]))


@pytest.mark.parametrize(
    ("metric", "system"), [("prodavg_mmpmr", "good"), ("gmap_ma_acquired", "good"), ("gmap_mamf", "colour")]
)
def test_methods_differ_each_way_round(study, metric, system):
    own = study[0].digital.where(system=system)
    strong, weak = (own.one(method=method, metric=metric).value for method in ("strong", "weak"))
    up = own.one(method="strong", metric=f"{metric}_difference_from_weak")
    down = own.one(method="weak", metric=f"{metric}_difference_from_strong")
    assert up.value == pytest.approx(strong - weak) and (down.lo, down.hi) == pytest.approx((-up.hi, -up.lo))


def test_the_verdict_tells_the_planted_effects(study):
    text = " ".join(verdict(study[0]))
    assert text.startswith("good is most at risk: it accepts") and "of strong morphs as both people, at 1% FMR" in text
    assert "clearly more than for weak morphs" in text and "not clearly more" not in text
    assert "'simulated' (a simulation of print and scan) lowers the rate" in text
    assert "are between 'few' subjects" in text and "on 'many' subjects alone, good accepts" in text
    assert "blind rejects" in text and len(text.split()) <= 120


def test_a_system_that_rejects_its_users_is_in_no_other_finding(study):
    context, _ = study
    assert (context.summary.rejecting, context.summary.judged) == (["blind"], ["good"])
    assert "blind" not in findings(differences, context) + findings(groups, context)
    assert findings(vulnerability, context).count("blind") == 1
    assert "strong morphs pass more often than weak morphs" in findings(differences, context)


def test_long_names_never_lengthen_the_verdict(study):
    context, _ = study
    wordy = [each.model_copy(update={"group": ("ethnicity", "very " * 60)}) for each in context.summary.false_matches]
    text = " ".join(verdict(replace(context, summary=context.summary.model_copy(update={"false_matches": wordy}))))
    assert len(text.split()) <= 120 and "most at risk" in text and "lowers the rate" in text


def test_with_one_probe_no_table_repeats_another(study):
    tables = [each for each in vulnerability.sections(study[0])[0].blocks if isinstance(each, Table)]
    assert [each.name for each in tables if not each.shown] == ["d-minmax_mmpmr", "d-ftar"]
    assert attack_potential.sections(study[0])[0].blocks[0].header[2:] == ["MAMF, colour: least of good and blind"]


def test_fid_has_a_floor(study):
    own = study[0].digital.where(method="strong", system="good_embeddings")
    assert own.one(metric="fid_floor").value > 0 and own.one(metric="fid_floor").n == SUBJECTS


def test_a_bound_is_drawn_and_never_called_a_control(study):
    context = replace(study[0], summary=study[0].summary.model_copy(update={"bounds": ["unmorphed"]}))
    chart = render(risk_chart(context), "").svg.decode()
    for text in (chart, findings(vulnerability, context)):
        assert "bound" in text and "control" not in text


def test_a_fixed_threshold_has_no_figures_at_an_fmr(tmp_path, monkeypatch):
    context, _ = evaluated(tmp_path, monkeypatch, threshold=0.55)
    assert Summary.read(RESULTS / "d").fixed_thresholds == {"good": 0.55, "blind": 0.55}
    assert not {"prodavg_mmpmr_matched", "prodavg_mmpmr_change_band"} & set(context.results.distinct("metric"))
    text = " ".join(verdict(context))
    assert "at its fixed threshold of 0.55" in text and "FMR" not in text
