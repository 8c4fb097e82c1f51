import pytest

from morphkit import MorphkitError, diagnose, init_study
from morphkit.pipeline.scaffold import preset_file
from morphkit.pipeline.validation import validate
from morphkit.study.components import load_study
from morphkit.study.params import load_params


@pytest.fixture
def params(tmp_path, monkeypatch):
    monkeypatch.chdir(init_study(tmp_path / "study"))
    return tmp_path / "study/params.yaml"


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("alpha:", "alpah:", "methods.landmark: unknown key 'alpah'; did you mean 'alpha'"),
        ("alpha: 0.5", "alpha: 0,5", "methods.landmark: alpha: Input should be a valid number"),
        ("alpha: 0.5", "alpha: 0.5\n    alpha: 0.4", "duplicate key"),
        ("    alpha", "\talpha", r"params.yaml, line \d+"),
        ("seed:", "sead:", "unknown key 'sead'; did you mean 'seed'"),
        ("rule: sample", "rul: sample", "datasets.orl: pairs: unknown key 'rul'"),
        ("kind: dlib", "kind: dlb", "unknown kind 'dlb'; did you mean 'dlib'"),
        ("kind: lbp", "kind: absent:Class", "cannot load 'absent:Class'"),
        ("kind: lbp", "kind: collections:Counter", "has no `alignment` and no `metric` and no `embed`"),
        ("  lbp:", "  My-LBP:", "a-z, 0-9 and _"),
        ("  simulated:", "  inkjet:", "must contain 'simulated'"),
        ("kind: dlib", "kind: dlib\n    weights: ../elsewhere.dat", "outside inputs/"),
        ("kind: dlib", "kind: dlib\n    weights: inputs/absent.dat", "inputs/absent.dat is missing"),
    ],
)
def test_mistakes_are_named(params, old, new, cause):
    params.write_text(params.read_text().replace(old, new))
    with pytest.raises(MorphkitError, match=cause):
        validate(load_study())


def test_params_as_notepad_saves_them(params):
    clean = load_params()
    params.write_bytes(b"\xef\xbb\xbf" + params.read_bytes().replace(b"\n", b"\r\n"))
    assert load_params() == clean


def test_doctor_says_what_is_missing(params, monkeypatch):
    monkeypatch.setenv("MORPHKIT_DOWNLOADS", str(params.parent / "none"))
    assert diagnose().problem is None
    params.write_text(
        preset_file("frll").read_text().replace("kind: dlib\n", "kind: dlib\n    weights: inputs/x.dat\n")
    )
    found = diagnose()
    [photos], [weights] = found.requirements["datasets.frll"], found.requirements["recognizers.dlib"]
    assert (photos.present, photos.automatic, weights.present, weights.automatic) == (False, True, False, False)
    assert "inputs/x.dat is missing" in found.problem
