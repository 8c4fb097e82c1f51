from morphkit.study.components import load_study
from tests.support import tiny_study

OWN = """
class Own:
    alignment, metric, recognizer = "dlib", "cosine", "lbp"
    def embed(self, crops): ...
    def compare(self, a, b): ...
"""


def test_only_a_detector_follows_a_recognizer(tmp_path, monkeypatch):
    recognizers, detectors = {"lbp": {}, "own": {"kind": "comparing:Own"}}, {"differential": {"recognizer": "lbp"}}
    folder = tiny_study(tmp_path / "study", recognizers=recognizers, detectors=detectors).folder
    (folder / "inputs/comparing.py").write_text(OWN)
    monkeypatch.chdir(folder)
    study = load_study()
    assert "recognizer" not in study.recognizers["own"].stamp
    assert study.detectors["differential"].stamp["recognizer"] == study.recognizers["lbp"].stamp
