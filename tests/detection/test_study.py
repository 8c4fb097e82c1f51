import json
import os
import shutil
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from morphkit import MorphkitError, PhotoDetector, init_study
from morphkit.detection.trained import load_trained
from morphkit.detection.training import held_out_scores
from morphkit.images import read_image, write_image
from morphkit.pipeline.detectors.documents import gather_documents
from morphkit.pipeline.detectors.experiment import Experiment
from morphkit.pipeline.detectors.linear import LinearTrainer
from morphkit.pipeline.detectors.viewing import Viewer
from morphkit.pipeline.stages import check, detection, plan, report, results, templates
from morphkit.pipeline.validation import validate
from morphkit.study.components import load_study
from morphkit.study.detector_trials import WARPED, Training
from morphkit.study.image_sets import PENDING, read_index, write_index
from morphkit.study.plan import ComparisonPlan
from morphkit.tables import read_own_table
from tests.detection.plain import plain_eer, plain_fold_eer
from tests.detection.test_backbone import random_weights
from tests.support import Study, orl_photo, refusal, tiny_study

slow = pytest.mark.slow
TRAINED = {
    "texture": {},
    "timm": {"stages": 1, "weights": "inputs/w.safetensors", "restricted": False},
    "differential": {"recognizer": "dlib"},
}
OWN = """
class Blind:
    uses_torch, side = False, 100
    def score(self, portraits):
        return [0.0] * len(portraits)
class Pair:
    uses_torch, side, differential = False, 100, True
    def score(self, portraits, lives):
        return abs(portraits / 255 - lives / 255).mean((1, 2, 3))
"""


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    study = Study.small(
        tmp_path_factory.mktemp("detection") / "study",
        datasets={"orl": {"subjects": 16, "photos": 3}},
        methods={"landmark": {}, "spliced": {"kind": "landmark", "splice": "a"}, "unmorphed": {}},
        recognizers={"dlib": {}},
        detectors={**TRAINED, "blind": {"kind": "own_detectors:Blind"}},
        detection={"groups": 4, "warps": 8},
    )
    (study.folder / "inputs/own_detectors.py").write_text(OWN)
    random_weights("resnet18", study.folder / "inputs/w.safetensors")
    study.repro()
    return study


@pytest.fixture
def copy(study, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(study.folder, tmp_path / "copy", symlinks=True))
    monkeypatch.syspath_prepend(study.folder / "inputs")
    return Study(Path.cwd())


def table(study, detector, name="scores"):
    return read_own_table(study.folder / f"data/measurements/orl/detection/{detector}/{name}.csv")


def scores_of(rows, training, name, medium="digital", condition=""):
    """The fold and the score of each of a set's rows that has a score."""
    own = (row for row in rows if (row["medium"], row["set"], row["condition"]) == (medium, name, condition))
    return [(row.get("fold"), float(row[f"score@{training}"])) for row in own if not row["failure"]]


def alarms_of(bona_fides):
    """Each fold's threshold at a BSCER of 5%."""
    by_fold = {fold: sorted(score for own, score in bona_fides if own == fold) for fold, _ in bona_fides}
    return {fold: scores[-1 - len(scores) // 20] for fold, scores in by_fold.items()}


@pytest.mark.parametrize(
    ("sections", "cause"),
    [
        ({"methods": {"unmorphed": {}}}, "one class only"),
        ({"detectors": {"differential": {"recognizer": "dlb"}}}, "did you mean 'dlib'"),
        ({"detectors": {"timm": {"model": "resnet50.a1_in1k"}}}, "needs `weights`, or the `sha256`"),
        ({"detectors": {"own": {"kind": "collections:Counter"}}}, "has no `score`"),
        (
            {
                "recognizers": {"vendor": {"kind": "command", "run": ["echo", "{a}", "{b}"], "higher_is_match": True}},
                "detectors": {"demorph": {"recognizer": "vendor"}},
                "evaluation": {},
            },
            "must give templates",
        ),
        ({"detection": {"augment": ["inkjet"]}}, "not one of the study's simulated media"),
        ({"detection": {"warps_from": "landmark"}}, "warps without blending"),
        ({"detection": {"conditions": ["jpg"]}}, "'jpeg', 'jpeg2000'"),
        ({"detection": {"across": ["orl"]}}, "needs a second dataset"),
        ({"detection": {"across": ["olr"]}}, "no dataset of photos"),
        ({"detection": {"group": 3}}, "did you mean 'groups'"),
    ],
)
def test_mistakes_are_named_before_any_work(sections, cause, tmp_path):
    Study(init_study(tmp_path)).set(**sections)
    with chdir(tmp_path), pytest.raises(MorphkitError, match=cause):
        validate(load_study())


def test_a_small_study_needs_fewer_groups(study_copy):
    study_copy.set(detectors={"texture": {}}, detection={})
    message = refusal("stage", "detection", "orl", "texture", cwd=study_copy.folder)
    assert "too few subjects for the folds: 5 groups need at least 10 subjects, and there are 8" in message
    study_copy.set(detection={"groups": 3})
    assert study_copy.repro("results") == ["check", "detection@orl-texture", "transfer@orl-texture", "results"]
    assert study_copy.results().one(system="texture@digital", metric="d_eer", enrolled="digital").n == 28


@slow
@pytest.mark.parametrize("detector", TRAINED)
def test_the_folds_are_disjoint_and_every_morph_is_tested(study, detector):
    trained = {(row["fold"], row["subject"]) for row in table(study, detector, "folds") if row["side"] == "train"}
    rows = table(study, detector)
    assert len(trained) == 6 * 8
    assert not trained & {(row["fold"], row[who]) for row in rows for who in ("subject", "partner")}
    assert (
        len({row["name"] for row in rows if row["set"] == "landmark" and 0 <= float(row["score@digital"]) <= 1}) == 120
    )
    assert {row["set"] for row in rows} == {"bona_fide", WARPED, "landmark", "spliced"}
    assert {row["name"] for row in rows if row["set"] == "bona_fide"} == {f"s{n}_1" for n in range(1, 17)}


def new_experiment(detector):
    experiment = Experiment(load_study(), "orl", detector)
    return LinearTrainer(experiment, experiment.folds())


@slow
@pytest.mark.parametrize("detector", TRAINED)
def test_shuffled_labels_give_chance(study, detector):
    with chdir(study.folder):
        experiment = new_experiment(detector)
    examples, images = experiment.examples, {}
    image = [images.setdefault(trial._replace(live=""), len(images)) for trial in experiment.trials]

    def d_eer(is_morph):
        chosen = experiment.chosen(Training(("digital", "simulated")))
        once = experiment.folds.tests(examples.owners, np.ones_like(chosen))
        scores = held_out_scores(replace(examples, is_morph=is_morph), chosen, experiment.folds, once)
        return plain_eer(scores[examples.usable & ~is_morph], scores[examples.usable & is_morph])

    for seed in range(3):
        assert 40 < d_eer(np.random.default_rng(seed).permutation([each.is_morph for each in images])[image]) < 60
    assert d_eer(examples.is_morph) < 40 or detector == "timm"  # whose weights are random here


@slow
def test_results_follow_from_the_scores(study):
    found, rows = study.results(), table(study, "texture")
    assert len({row[:6] for row in found}) == len(found)
    eer = {}
    for training in ("digital", "simulated", "digital+simulated", "digital:spliced", "digital+simulated:landmark"):
        for medium in ("digital", "simulated"):
            own = found.where(system=f"texture@{training}", enrolled=medium)
            plain, warped, landmark, spliced = (
                scores_of(rows, training, name, medium) for name in ("bona_fide", WARPED, "landmark", "spliced")
            )
            good, bad = plain + warped, landmark + spliced
            eer[training, medium] = plain_fold_eer(good, bad)
            expected = {
                "d_eer": eer[training, medium],
                "d_eer_worst": max(plain_fold_eer(good, landmark), plain_fold_eer(good, spliced)),
                "d_eer_unwarped": plain_fold_eer(plain, bad),
                "d_eer_pooled_folds": plain_eer(*([score for _, score in each] for each in (good, bad))),
                "bpcer_warped": 100 * np.mean([score > 0.5 for _, score in warped]),
                "apcer": 100 * np.mean([score <= 0.5 for _, score in bad]),
                "apcer_at_bpcer_5": 100
                * np.mean(
                    [
                        np.mean([score <= alarm for own, score in bad if own == fold])
                        for fold, alarm in alarms_of(good).items()
                    ]
                ),
            }
            assert {name: own.one(method="", metric=name).value for name in expected} == pytest.approx(expected)
    cost = found.one(system="texture@digital", method="", metric="d_eer_change").value
    assert cost == pytest.approx(eer["digital", "simulated"] - eer["digital", "digital"])
    won = found.one(system="texture@digital+simulated", enrolled="simulated", method="", metric="d_eer_augmentation")
    assert won.value == pytest.approx(eer["digital+simulated", "simulated"] - eer["digital", "simulated"])
    headlines = json.loads((study.folder / "reports/metrics.json").read_text())["orl"]
    assert set(headlines["texture@digital+simulated"]) == {"d_eer_simulated_digital", "gate_dlib"}
    assert "The whole gate" in (study.folder / "reports/index.html").read_text()
    assert study.repro() == []


@slow
def test_the_gate_follows_from_both_systems_scores(study):
    found = study.results().where(method="landmark", enrolled="simulated", probe="digital")
    alone = found.one(system="dlib", metric="minmax_mmpmr").value
    assert found.one(system="blind@pretrained", metric="gate_dlib").value == pytest.approx(alone)
    assert found.one(system="blind@pretrained", metric="d_eer").value == 50
    folder = study.folder / "data/results/orl/scores/simulated-digital"
    match = json.loads((folder / "thresholds.json").read_text())["dlib"][0]
    rows = [row for row in table(study, "differential") if row["medium"] == "simulated" and not row["failure"]]
    alarms = alarms_of(
        [each for name in ("bona_fide", WARPED) for each in scores_of(rows, "digital", name, "simulated")]
    )
    quiet = {
        (row["name"], row["live"])
        for row in rows
        if row["set"] == "landmark" and float(row["score@digital"]) <= alarms[row["fold"]]
    }
    through = {}
    for row in read_own_table(folder / "morphs/landmark.csv"):
        if float(row["score"]) < match and (row["morph"], row["probe"]) in quiet:
            through.setdefault(row["morph"], set()).add(row["subject"])
    expected = 100 * sum(len(each) == 2 for each in through.values()) / 120
    assert 0 < expected < alone
    assert found.one(system="differential@digital", metric="gate_dlib").value == pytest.approx(expected)


@slow
def test_a_warp_is_the_morph_without_the_partners_pixels(copy, tmp_path):
    copy.set(methods={"landmark": {}, "warp": {"kind": "landmark", "texture": 0}}, media={})
    copy.run("morphkit", "stage", "morphs", "orl", "warp")
    copy.run("morphkit", "stage", "plan", "orl")
    made = gather_documents(load_study(), "orl", ComparisonPlan.read("orl"), tmp_path)["digital", WARPED]
    same = [(file, Path("data/images/orl/digital/warp", entry.file)) for entry, file in made]
    same = [pair for pair in same if pair[1].exists()]
    assert len(made) == 16 * 8 and len(same) > 30
    assert all(np.array_equal(*map(read_image, pair)) for pair in same)
    copy.set(detection={"groups": 4, "warps_from": "warp"})
    plan.run("orl")
    detection.run("orl", "texture")
    assert {row["set"] for row in table(copy, "texture")} == {"bona_fide", WARPED, "landmark"}
    assert load_trained(Path("data/detectors/orl/texture/digital.safetensors")).card.trained_on.warped == 120


@slow
@pytest.mark.parametrize("detector", TRAINED)
def test_a_photo_gets_the_score_that_the_study_would_give(study, detector, tmp_path, monkeypatch):
    monkeypatch.chdir(study.folder)
    experiment = new_experiment(detector)
    row = next(at for at, trial in enumerate(experiment.trials) if trial.name == "s2_1")
    model = f"data/detectors/orl/{detector}/digital+simulated.safetensors"
    expected = load_trained(Path(model)).classifier.score(experiment.examples.features(np.array([row]))).item()
    for number in (1, 2):
        write_image(tmp_path / f"{number}.png", orl_photo(2, number), {})
    live = tmp_path / "2.png" if detector == "differential" else None
    for source, photo in ((detector, tmp_path / "1.png"), (model, "data/images/orl/digital/bona_fide/s2_1.png")):
        found = PhotoDetector(source).detect(photo, live)
        assert found.score == pytest.approx(expected, rel=1e-6)
    assert found.trained_on.media == ["digital", "simulated"] and found.trained_on.bona_fides == 32
    assert PhotoDetector(f"{detector}@digital:spliced").trained.card.trained_on.methods == ["spliced"]
    if detector != "texture":
        with pytest.raises(MorphkitError, match="not the weights"):
            PhotoDetector(model, weights=tmp_path / "1.png")


@slow
def test_a_half_scanned_medium_has_no_warps_and_says_so(copy):
    inkjet = Path(shutil.copytree("data/images/orl/simulated", "data/images/orl/inkjet"))
    write_index(inkjet / "spliced", [entry.failed(PENDING) for entry in read_index(inkjet / "spliced")])
    morphs = read_index(inkjet / "landmark")
    write_index(inkjet / "landmark", [each if at % 3 else each.failed(PENDING) for at, each in enumerate(morphs)])
    write_image(inkjet / morphs[1].file, np.zeros((300, 300, 3), np.uint8), {})
    detectors = {"texture": {}, "pair": {"kind": "own_detectors:Pair"}}
    Path("inputs/scans").mkdir()
    paper = {"kind": "cropped", "folder": "inputs/scans", "restricted": False}
    copy.set(media={"simulated": {}, "inkjet": paper}, detectors=detectors)
    copy.set(methods={"landmark": {}, "spliced": {"kind": "landmark", "splice": "a"}}, detection={"groups": 4})
    check.run()
    plan.run("orl")
    templates.run("orl", "dlib")
    for name in detectors:
        detection.run("orl", name)
    results.run()
    report.run()
    found = copy.results().where(system="texture@digital", enrolled="inkjet")
    assert found.distinct("method") == ["landmark", ""]
    assert (
        not found.one(metric="d_eer") and not found.one(metric="gate_dlib") and found.one(metric="gate_dlib_unwarped")
    )
    assert found.one(metric="not_scored").value == 1 and found.one(metric="d_eer_unwarped").n == 79
    assert found.where(metric="d_eer_unwarped_change").distinct("method") == ["landmark"]
    assert copy.results().one(system="texture@inkjet+simulated") and copy.results().one(system="pair@pretrained")
    assert f"orl,inkjet,landmark,{morphs[1].name},texture,no face found" in Path("reports/failures.csv").read_text()
    assert "There are no warped bona fides in inkjet" in Path("reports/index.html").read_text()


@slow
def test_one_detector_frames_the_images_for_all_and_gets_what_each_would_alone(copy, tmp_path, monkeypatch):
    monkeypatch.setenv("MORPHKIT_CACHE", str(tmp_path / "empty"))
    monkeypatch.setenv("MORPHKIT_WORKERS", "1")
    copy.set(detectors={name: TRAINED[name] for name in ("texture", "timm")}, media={})
    plan.run("orl")
    detection.run("orl", "texture")
    with monkeypatch.context() as patch:
        patch.setattr(Viewer, "see", None)
        detection.run("orl", "timm")
    together = table(copy, "timm")
    shutil.rmtree(tmp_path / "empty/detection")
    copy.set(detectors={"timm": TRAINED["timm"]})
    detection.run("orl", "timm")
    assert table(copy, "timm") == together


@slow
def test_a_rerun_gives_the_same_bytes_and_follows_its_recognizer(copy):
    before = copy.outputs()
    shutil.rmtree(".morphkit/cache/detection")
    copy.run("morphkit", "stage", "detection", "orl", "texture", env={**os.environ, "MORPHKIT_WORKERS": "1"})
    assert copy.outputs() == before
    copy.set(recognizers={"dlib": {"kind": "lbp"}})
    ran = copy.repro("stages/detection/dvc.yaml")
    assert [name for name in ran if not name.startswith("transfer@")] == ["check", "detection@orl-differential"]


@pytest.mark.slow
def test_a_detector_waits_for_a_half_scanned_run_and_warps_are_no_morphs(tmp_path):
    methods = {"landmark": {}, "warp": {"kind": "landmark", "texture": 0}}
    study = tiny_study(tmp_path / "study", datasets={"orl": {"subjects": 7, "photos": 2}}, methods=methods)
    study.repro("results")
    (scans := study.folder / "inputs/scans").mkdir()
    for file in (study.folder / "data/images/orl/digital").glob("*/*.png"):
        if not set(file.stem) & set("567"):
            (scans / file.parent.name).mkdir(exist_ok=True)
            (scans / file.parent.name / file.name).write_bytes(file.read_bytes())
    study.set(
        media={"paper": {"kind": "cropped", "folder": "inputs/scans", "restricted": False}},
        detectors={"texture": {}},
        detection={"groups": 3, "warps_from": "warp"},
        evaluation={"fmr_percent": 10, "draws": 100, "include_baselines": True},
    )
    study.repro()
    assert "too few photos are scanned yet" in (study.folder / "reports/index.html").read_text()
    digital = study.results().where(enrolled="digital", probe="digital")
    assert digital.one(metric="gmap")[-4:] == digital.one(metric="gmap_mamf", method="landmark")[-4:]
