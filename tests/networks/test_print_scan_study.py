import html
import shutil

import pytest
import torch

from morphkit import init_study
from morphkit.files import sha256
from tests.networks.fill import Case
from tests.networks.training import untrained_diffae
from tests.networks.trees import encoded, feret_tree, frgc_tree, put
from tests.support import Study, orl_photo

SYSTEMS = ("arcface", "elasticface", "adaface")


@pytest.fixture
def study(tmp_path):
    return Study(init_study(tmp_path / "study", "print-scan"))


def test_doctor_lists_every_missing_file(study):
    output = study.run("morphkit", "doctor", ok=False).stdout
    missing = [block for block in output.split("\n\n") if "MISSING" in block]
    assert [block.partition(":")[0].partition(".")[2] for block in missing] == [
        "feret",
        "frgc",
        "dim",
        "stylegan2",
        *SYSTEMS,
    ]
    assert all("inputs/" in block and "from: " in block and "terms: " in block for block in missing)


@pytest.mark.slow
def test_the_study_runs_end_to_end(study, weights, mirror, shared):
    inputs, params = study.folder / "inputs", study.params()
    feret_tree(inputs / "feret")
    frgc_tree(inputs / "frgc")
    for name in ("00001_940422_fa_00002_930831_fa", "00002_930831_fa_00003_930831_fa"):
        put(inputs / f"idiap/feret/morph_stylegan/{name}.jpg", encoded(orl_photo(2, 5), "JPEG"))
    for kind, entry in (params["methods"] | params["recognizers"]).items():
        entry["weights"] = entry["weights"].replace(".pkl", ".pt")
        put(study.folder / entry["weights"], weights[kind].read_bytes())
    untrained_diffae(study.folder / params["methods"]["dim"]["weights"])
    shutil.copy(weights["vgg16"], inputs)
    torch.save(Case(shared, "fid_inception").state(), inputs / "inception.pth")
    params["datasets"]["frll"] |= {"subjects": 3, "pairs": params["datasets"]["frll"]["pairs"] | {"same": []}}
    params["methods"]["dim"] |= {"encode_steps": 10, "decode_steps": 10}
    params["methods"]["stylegan2"] |= {"steps": 3, "vgg_weights": "inputs/vgg16.pth"}
    params["methods"]["idiap_stylegan2"] = {"kind": "imported", "paths": {"feret": "inputs/idiap/feret/morph_stylegan"}}
    params["extractors"]["pytorch_fid"]["weights"] = "inputs/inception.pth"
    study.set(**params | {"portrait": {"size": 300}, "evaluation": {"fmr_percent": 20, "draws": 100}})
    study.repro()

    results = study.results()
    for dataset, count in {"frll": 3, "feret": 2, "frgc": 3}.items():
        for method in ("dim", "stylegan2"):
            rates = results.where(dataset=dataset, method=method, metric="prodavg_mmpmr")
            assert len(rates) == 4 * len(SYSTEMS) and all(row.n == count and row.value is not None for row in rates)
            assert results.one(dataset=dataset, method=method, metric="fid").value > 0
    assert results.one(method="dim", metric="ftar").value == 0
    assert results.where(method="idiap_stylegan2", metric="prodavg_mmpmr").distinct("dataset") == ["feret"]
    page = html.unescape((study.folder / "reports/index.html").read_text())
    assert "92.96" in page and "70.43" in page and "52.44" in page
    assert "The pairs are those of the morphs in inputs/idiap/feret/morph_stylegan. Measured on 2 morphs" in page
    assert "the article has 529 and 1,411. So the protocol differs." in page
    assert "Idiap's morphs. Measured on 3 morphs and 6 bona fides; the article has 1,222 and 204" in page
    for entry in (*params["recognizers"].values(), params["methods"]["dim"], params["methods"]["stylegan2"]):
        assert sha256(study.folder / entry["weights"]) in page

    torch.save({**torch.load(weights["arcface"]), "fc.bias": torch.ones(64)}, inputs / "weights/arcface/backbone.pth")
    again = ["check", *(f"templates@{name}-arcface" for name in params["datasets"]), "results"]
    assert sorted(study.repro("results")) == sorted(again)
