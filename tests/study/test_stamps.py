from morphkit.study.params import load_params
from morphkit.study.stamps import stamp
from tests.support import tiny_study


def test_only_a_detector_follows_a_recognizer(tmp_path, monkeypatch):
    recognizers, detectors = {"lbp": {}, "own": {"kind": "comparing:Own"}}, {"differential": {"recognizer": "lbp"}}
    study = tiny_study(tmp_path / "study", recognizers=recognizers, detectors=detectors)
    (study.folder / "inputs").mkdir(exist_ok=True)
    (study.folder / "inputs/comparing.py").write_text("class Own:\n    def compare(self, a, b): ...\n")
    monkeypatch.chdir(study.folder)
    params = load_params()
    assert "recognizer" not in stamp(params, "recognizers", "own")
    assert stamp(params, "detectors", "differential")["recognizer"] == stamp(params, "recognizers", "lbp")
