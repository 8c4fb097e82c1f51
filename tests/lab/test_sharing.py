"""Sharing a study through git and DVC remotes."""

import json

import pytest

from tests.support import Study, refusal, run, save_photos


@pytest.fixture
def s3(monkeypatch):
    """The URL of a bucket on an S3 server on loopback, and the server's address."""
    import boto3
    from moto.server import ThreadedMotoServer

    for name in ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.setenv(name, "testing")
    monkeypatch.setenv("AWS_DEFAULT_REGION", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = "http://{}:{}".format(*server.get_host_and_port())
    boto3.client("s3", endpoint_url=endpoint).create_bucket(Bucket="lab")
    yield "s3://lab/studies", endpoint
    server.stop()


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["folder", "s3"])
def test_a_colleague_pulls_and_has_nothing_to_compute(request, study_copy, tmp_path, kind):
    url, endpoint = request.getfixturevalue("s3") if kind == "s3" else ("../remote", None)
    study_copy.run("dvc", "remote", "add", "--default", "lab", url)
    if endpoint:
        study_copy.run("dvc", "remote", "modify", "lab", "endpointurl", endpoint)
    study_copy.commit()
    study_copy.run("dvc", "push")
    run("git", "clone", "--quiet", study_copy.folder, tmp_path / "colleague")
    colleague = Study(tmp_path / "colleague")
    colleague.run("dvc", "pull")
    assert colleague.outputs() == study_copy.outputs()
    assert colleague.repro() == ["link"]  # finds this machine's morphkit, whose code is the same
    assert colleague.repro() == [] and not colleague.run("git", "status", "--porcelain").stdout


def test_a_study_with_restricted_data_must_say_so(tmp_path):
    study = Study.small(tmp_path / "study")
    save_photos(study.folder / "inputs/photos", range(1, 3))
    own = {"kind": "folder", "path": "inputs/photos"}
    study.set(datasets={"own": own})
    assert "datasets.own is restricted, so its results must not reach" in refusal("stage", "check", cwd=study.folder)
    (study.folder / "inputs/licensed.dat").touch()
    study.set(datasets={"own": own | {"restricted": False}}, recognizers={"dlib": {"weights": "inputs/licensed.dat"}})
    assert "recognizers.dlib is restricted" in refusal("stage", "check", cwd=study.folder)
    study.set(remote="restricted", datasets3d={"x_semi_synthetic": {"kind": "lifted", "photos": {"kind": "feret"}}})
    assert "inputs/feret is missing" in refusal("stage", "check", cwd=study.folder)


@pytest.mark.slow
def test_sweeps_also_from_the_queue(study_copy):
    study_copy.set(recognizers={"lbp": {}}, evaluation={"fmr_percent": 5}, media={"simulated": {"scanner_blur": 1.5}})
    study_copy.repro()
    study_copy.commit()
    study_copy.run("dvc", "exp", "run", "--queue", "-S", "methods.landmark.alpha=0.1,0.4")
    study_copy.run("dvc", "exp", "run", "--run-all")
    study_copy.run("dvc", "exp", "run", "-S", "media.simulated.scanner_blur=15")
    found = {}
    for experiment in json.loads(study_copy.run("dvc", "exp", "show", "--json").stdout)[1]["experiments"]:
        data = experiment["revs"][0]["data"]
        params, metrics = data["params"]["params.yaml"]["data"], data["metrics"]["reports/metrics.json"]["data"]
        key = params["methods"]["landmark"]["alpha"], params["media"]["simulated"]["scanner_blur"]
        found[key] = metrics["orl"]["landmark"]["lbp"]
    assert found[0.1, 1.5]["prodavg_mmpmr"] < found[0.4, 1.5]["prodavg_mmpmr"]
    assert found[0.5, 15]["prodavg_mmpmr_change_simulated_digital"] < -5
