"""A study with conditions, a control, a network, demorphing and a second dataset."""

import re
import shutil
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest

from morphkit import PhotoDetector
from morphkit.detection.conditions import CONDITIONS
from morphkit.detection.trained import load_trained
from morphkit.images import read_image, write_image
from morphkit.morph2d.landmark import LandmarkMorpher
from morphkit.pipeline.detectors import network
from morphkit.pipeline.detectors.experiment import Experiment
from morphkit.pipeline.detectors.network import NetworkTrainer
from morphkit.pipeline.detectors.synthesis import Material
from morphkit.pipeline.stages import detection
from morphkit.study.components import load_study
from morphkit.study.detector_trials import WARPED
from morphkit.tables import read_own_table
from tests.detection.plain import plain_fold_eer
from tests.detection.test_backbone import random_weights
from tests.detection.test_study import scores_of, table
from tests.support import Study, save_photos

pytestmark = pytest.mark.slow
METHODS = ("landmark", "seamless")
NETWORK = {"stages": 2, "steps": 3, "batch": 4, "weights": "inputs/w.safetensors", "restricted": False}


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    others = {"kind": "folder", "path": "inputs/others", "restricted": False}
    study = Study.small(
        tmp_path_factory.mktemp("robustness") / "study",
        datasets={"orl": {"subjects": 9, "photos": 2}, "others": others},
        methods={name: {} for name in METHODS},
        media={},
        recognizers={"lbp": {}},
        detectors={"sharpness": {}, "finetuned": NETWORK, "demorph": {"recognizer": "lbp"}},
        detection={"groups": 3, "warps": 2, "conditions": ["sharpen"], "sample": 30, "across": ["orl"]},
        evaluation={"fmr_percent": 5, "draws": 100},
    )
    save_photos(study.folder / "inputs/others", range(21, 27))
    random_weights("resnet18", study.folder / "inputs/w.safetensors")
    study.repro()
    return study


def d_eer(rows, training, method, of_bona_fides="", of_morphs=""):
    good = [each for name in ("bona_fide", WARPED) for each in scores_of(rows, training, name, condition=of_bona_fides)]
    return plain_fold_eer(good, scores_of(rows, training, method, condition=of_morphs))


@pytest.mark.parametrize("system", ["sharpness@digital+conditions", "demorph@digital+conditions", "finetuned@digital"])
def test_the_worst_case_and_the_left_out_methods_follow_from_the_scores(study, system):
    name, training = system.split("@")
    found, rows, every = study.results().where(dataset="orl", system=system), table(study, name), []
    for method in METHODS:
        expected = {
            "d_eer": d_eer(rows, training, method),
            "d_eer_sharpen": d_eer(rows, training, method, "sharpen", "sharpen"),
            "d_eer_sharpen_on_morphs": d_eer(rows, training, method, "", "sharpen"),
        }
        every += expected.values()
        expected["d_eer_left_out"] = d_eer(rows, f"{training}:no-{method}", method)
        assert {metric: found.one(method=method, metric=metric).value for metric in expected} == pytest.approx(expected)
    assert found.one(method="", metric="d_eer_worst_case").value == pytest.approx(max(every))
    card = load_trained(study.folder / f"data/detectors/orl/{name}/{training}.safetensors").card
    assert sorted(figure.d_eer for figure in card.tested_on.figures) == pytest.approx(sorted(every), abs=0.01)
    without = load_trained(study.folder / f"data/detectors/orl/{name}/{training}.no-seamless.safetensors").card
    assert without.trained_on.methods == ["landmark"]


def test_the_network_learns_from_none_of_the_subjects_that_it_is_tested_on(study):
    trained = {row["subject"] for row in table(study, "finetuned", "folds") if row["side"] == "train"}
    assert len(trained) == 3
    assert not trained & {row[who] for row in table(study, "finetuned") for who in ("subject", "partner")}
    with chdir(study.folder):
        experiment = Experiment(load_study(), "orl", "finetuned")
        orders = NetworkTrainer(experiment, experiment.detector.model, experiment.folds(1)).orders(0)
    assert list(orders) == list(METHODS)
    assert {file.stem.split("_")[0] for own in orders.values() for order in own for file in order.photos} <= trained
    assert list(Material(orders).without("seamless").examples) == ["landmark"]


def test_the_network_learns_other_methods_from_the_training_subjects_stored_morphs(study, monkeypatch):
    monkeypatch.setattr(network, "QuickMorpher", LandmarkMorpher)
    trained = {row["subject"] for row in table(study, "finetuned", "folds") if row["side"] == "train"}
    with chdir(study.folder):
        experiment = Experiment(load_study(), "orl", "finetuned")
        [order] = NetworkTrainer(experiment, experiment.detector.model, experiment.folds(1)).orders(0)["seamless"]
    assert order.morph.file.parent.name == "seamless" and set(re.findall(r"s\d+", order.morph.file.stem)) <= trained


def test_the_saved_network_is_the_one_that_was_tested(study, tmp_path):
    row = next(row for row in table(study, "finetuned") if row["condition"] and row["set"] == "bona_fide")
    image = read_image(study.folder / f"data/images/orl/digital/bona_fide/{row['name']}.png")
    write_image(tmp_path / "sharp.png", CONDITIONS["sharpen"].apply(image, 1, None), {})
    detector = PhotoDetector(study.folder / "data/detectors/orl/finetuned/digital.safetensors", score_unfamiliar=True)
    assert detector.detect(tmp_path / "sharp.png").score == pytest.approx(float(row["score@digital"]), abs=1e-6)


@pytest.mark.parametrize("name", ["sharpness", "finetuned", "demorph"])
def test_a_detector_of_another_dataset_or_study_scores_as_the_command_does(study, name, tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(study.folder, tmp_path / "copy", symlinks=True))
    across = read_own_table(Path(f"data/measurements/others/transfer/{name}/orl/scores.csv"))
    [file] = Path("data/detectors/orl", name).glob(
        "digital.safetensors" if name == "finetuned" else "*+conditions.safetensors"
    )
    Study(Path.cwd()).set(detectors={"theirs": {"kind": "trained", "weights": str(shutil.copy(file, "inputs"))}})
    detection.run("others", "theirs")
    stored = read_own_table(Path("data/measurements/others/detection/theirs/scores.csv"))
    columns = [[float(row["score@pretrained"]) for row in rows] for rows in (across, stored)]
    assert np.allclose(*columns, equal_nan=True)
    photos = sorted(Path("inputs/others/s21").iterdir())
    found = PhotoDetector("theirs", score_unfamiliar=True).detect(*photos[: 1 + (name == "demorph")])
    assert found.score == pytest.approx(columns[0][0], abs=1e-6) and found.trained_on.dataset == "orl"
    assert study.results().one(dataset="others", system=f"{name}-orl@pretrained", method="", metric="d_eer").n == 30 * (
        1 + (name == "demorph")
    )


def test_the_report_says_what_was_tested(study):
    page = (study.folder / "reports/index.html").read_text()
    for words in ("sharpness (control)", "is a whole network, trained in one fold", "finetuned-orl was trained on orl"):
        assert words in page
