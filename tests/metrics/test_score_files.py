import json
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from morphkit import MorphkitError
from morphkit.scores.lists import MORPH, read_scores
from morphkit.scores.morph_files import read_morph_scores
from morphkit.scores.summaries import detection_summary
from morphkit.scores.thresholds import read_thresholds
from morphkit.tables import read_own_table, write_table
from tests.support import refusal, run

SEEDED = settings(derandomize=True, deadline=None, max_examples=120, database=None)
STYLES = st.fixed_dictionaries(
    {
        "marks": st.sampled_from([",.", ";.", ";,", "\t.", "\t,", " .", " ,"]),
        "end": st.sampled_from(["\n", "\r\n", "\n\n", "\r"]),
        "start": st.sampled_from(["", "\ufeff", "Scores of run 3\n", "\ufeffMy lab: results\n\n"]),
    }
)
SCORES = st.integers(-9999, 9999).map(lambda number: number / 10_000) | st.just(np.nan)


def save(path, rows, marks=",.", end="\n", start=""):
    def cell(value):
        return f"{value:.4f}".replace(".", marks[1]) if isinstance(value, float) else str(value)

    path.write_bytes((start + end.join(marks[0].join(map(cell, row)) for row in rows) + end).encode())
    return path


@pytest.fixture(scope="module")
def file(tmp_path_factory):
    return tmp_path_factory.mktemp("scores") / "a.txt"


@SEEDED
@given(st.lists(SCORES, min_size=3, max_size=20), STYLES, st.sampled_from(["plain", "named", "labelled", "long"]))
def test_lists_read_the_same_however_saved(file, scores, style, layout):
    rows = {
        "plain": [[score] for score in scores],
        "named": [[f"a{at}.jpg", f"b{at}.jpg", score] for at, score in enumerate(scores)],
        "labelled": [[(1, -1)[at % 2], score] for at, score in enumerate(scores)],
        "long": [["Score", "LABEL"], *([score, ("Mated", "non-mated")[at % 2]] for at, score in enumerate(scores))],
    }[layout]
    found = read_scores(save(file, rows, **style))
    np.testing.assert_array_equal(found.scores, scores)
    np.testing.assert_array_equal(found.of_class(True), scores[:: 2 if layout in ("labelled", "long") else 1])


@SEEDED
@given(st.lists(st.lists(SCORES, min_size=1, max_size=4), min_size=6, max_size=6), STYLES, st.booleans())
def test_morph_scores_read_the_same_however_saved(file, probes, style, long):
    rows = [[f"M{at // 2}", f"S{at % 2}", *scores] for at, scores in enumerate(probes)]
    if long:
        body = [[morph, subject, 9 + at, score] for morph, subject, *scores in rows for at, score in enumerate(scores)]
        rows = [["Morph", "Subject", "Probe", "Score"], *reversed(body)]
    attempts = read_morph_scores(save(file, rows, **style), {"a": (0.5, True)})["a"]
    np.testing.assert_array_equal(attempts.scores[attempts.real], np.concatenate(probes))
    assert attempts.probes.ravel().tolist() == list(map(len, probes))


@SEEDED
@given(st.text('0123456789.,;\t \n"-eEaMSnscor', max_size=60))
def test_any_text_is_read_or_refused_in_words(file, text):
    file.write_text(text)
    for read in (read_scores, read_thresholds, lambda path: read_morph_scores(path, {"a": (0.5, True)})):
        try:
            assert read(file) is not None
        except MorphkitError as error:
            assert "a.txt" in str(error)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("0.1\n0.2x\n0.3\n", "line 2: '0.2x' is not a score"),
        ("0.1abc\n0.2\n0.3\n", "line 1: '0.1abc' is not a score"),
        ("1,250\n987\n2,100\n", "thousands separator"),
        ("1,17\n2,40\n3,8\n4,99\n5,23\n", "row numbers"),
        ("0.1 0.2\n0.3 0.4\n", "several numbers"),
        ("label,score\nmated,0,5\n", "3 cells under 2 columns"),
        ("label,score\nperhaps,0.5\n", "line 2: the label 'perhaps'"),
        ("mated 0.9\nmated 0.8\nnonmated 0.1\nnonmatd 0.2\nnonmated 0.3\n", "line 4: the label 'nonmatd'"),
        ("reference,probe,score\na,b,0.5\na,b,0.5\n", "line 3: a duplicate of line 2"),
        ("system,score\na,0.5\nb,0.5\n", "a second system"),
        ("\n\n", "no scores"),
    ],
)
def test_doubtful_lists_are_refused(file, text, cause):
    file.write_text(text)
    with pytest.raises(MorphkitError, match=cause):
        read_scores(file)


def test_scores_of_the_other_class_are_not_dropped_silently(tmp_path):
    (tmp_path / "a.txt").write_text("mated 0.9\nmated 0.8\nnonmated 0.1\n")
    (tmp_path / "b.txt").write_text("0.2\n0.3\n")
    done = run(
        "morphkit", "metrics", "verification", "--mated", "a.txt", "--non-mated", "b.txt", "--json", cwd=tmp_path
    )
    assert json.loads(done.stdout)["mated"] == 2 and "a.txt: left out of --mated" in done.stderr


GOOD = "M1\tS1\t0.1\nM1\tS2\t0.2\n"


@pytest.mark.parametrize(
    ("second", "cause"),
    [
        (GOOD + "M1\tS2\t0.2\n", "line 3: a duplicate row for morph 'M1'"),
        (GOOD + "M2\tS1\t0.2\n", "only one subject: M2"),
        (GOOD.replace("M1", "M2"), "b and a list different morphs"),
        (GOOD.replace("0.2", "0.2\t0.3"), "different numbers of probes"),
        (GOOD.replace("0.1", "0.1\toops"), "line 1: 'oops' is not a score"),
        ("M1\tS1\t0.1\t\nM1\tS2\t0.2\t0.2\n", "line 1: an empty last cell"),
        (
            "morph,subject,attempt,score\nM1,S1,1,0.1\nM1,S1,2,0.9\nM1,S2,2,0.9\n",
            "attempts of morph 'M1' do not line up",
        ),
        ("system,morph,subject,probe,score\nb,M1,S1,x,0.1\nc,M1,S1,y,0.9\n", "probes of morph 'M1' do not line up"),
        (None, "no scores for b"),
    ],
)
def test_inconsistent_morph_scores_are_refused(tmp_path, second, cause):
    (tmp_path / "a.txt").write_text(GOOD)
    if second:
        (tmp_path / "B.TXT").write_text(second)
    with pytest.raises(MorphkitError, match=cause):
        read_morph_scores(tmp_path, {"a": (0.5, True), "b": (0.5, False)})


@pytest.mark.parametrize(
    "text", ['{"a": 0.5}', '{"a": [0.5, "false"]}', '{"a": [true, true]}', "[]", '{"a": [NaN, true]}']
)
def test_polarity_is_never_guessed(file, text):
    file.write_text(text)
    with pytest.raises(MorphkitError, match="is_similarity"):
        read_thresholds(file)


def test_mated_scores_on_the_wrong_side(tmp_path):
    low, high = (
        save(tmp_path / f"{name}.txt", [[start + at / 100] for at in range(20)])
        for name, start in [("low", 0.1), ("high", 0.6)]
    )
    assert "add --distance" in refusal("metrics", "verification", "--mated", low, "--non-mated", high)
    assert "--low-is-morph" in refusal("metrics", "detection", "--bona-fide", high, "--morph", low)
    command = ["metrics", "verification", "--mated", low, "--non-mated", high, "--distance", "--json"]
    done = run(sys.executable, "-X", "importtime", "-m", "morphkit", *command)
    assert json.loads(done.stdout)["eer"] == 0 and "torch" not in done.stderr


def test_detection_gives_the_worst_method_and_intervals(tmp_path):
    rows = [["bona fide", "", f"s{at}", "", at / 100] for at in range(40)]
    for method, start in (("easy", 0.5), ("hard", 0.2)):
        rows += [["morph", method, f"s{at}", f"s{(at + 1) % 40}", start + at / 100] for at in range(40)]
    scores = read_scores(save(tmp_path / "a.csv", [["label", "method", "subject", "partner", "score"], *rows]), MORPH)
    found = detection_summary(scores, scores, higher_is_morph=None)
    assert (found["methods"]["easy"]["d_eer"], found["worst_method"]["d_eer"]) == (0, 25)
    assert found["intervals"]["d_eer"][0] < found["d_eer"] < 25


def test_a_column_of_genuine_flags_is_not_read_as_morph_flags(tmp_path):
    save(tmp_path / "a.csv", [["score", "is_genuine"], [0.9, 1], [0.1, 0]])
    assert "does not say which class" in refusal("metrics", "detection", tmp_path / "a.csv")


def test_formulas_stay_text_in_spreadsheets(tmp_path):
    names = ["=1+1", "+x", "-x", "@x", "'=quoted", "'plain", "<b>x"]
    write_table(tmp_path / "a.csv", ["name", "value"], [(name, -1.5) for name in names])
    assert not any(line[0] in "=+-@" for line in (tmp_path / "a.csv").read_text().splitlines())
    assert read_own_table(tmp_path / "a.csv") == [{"name": name, "value": "-1.5"} for name in names]


@pytest.mark.parametrize("model", ["", "m1 "])
@pytest.mark.parametrize("ids", [(0, 1, 2), ("ann", "bo", "cy")])
def test_bobs_four_and_five_columns(file, model, ids):
    file.write_text(
        "".join(f"{a} {model}{b} s{b}/{k} {0.9 if a == b else 0.1}\n" for a in ids[:2] for b in ids for k in (1, 2))
    )
    found = read_scores(file)
    assert found.of_class(True).tolist() == [0.9] * 4 and found.of_class(False).tolist() == [0.1] * 8
    assert found.subjects[2].tolist() == [str(ids[0]), str(ids[1])]


def test_a_label_before_numbered_subjects_is_not_bobs(file):
    file.write_text("1 1 1 0.9\n0 1 2 0.1\n1 2 2 0.8\n0 3 4 0.2\n")
    assert read_scores(file).positive.tolist() == [True, False, True, False]


@pytest.mark.parametrize(("mark", "written"), [("-1", "-1"), ("-1", "-1.000"), ("999", "999"), ("no_face", "NO_FACE")])
@pytest.mark.parametrize("form", ["0.3\n{}\n", "-1 0.3\n-1 {}\n", "label,score\n-1,0.3\n-1,{}\n"])
def test_a_declared_mark_is_a_failure(file, form, mark, written):
    file.write_text(form.format(written))
    np.testing.assert_equal(read_scores(file, failure=mark, distances=True).of_class(False), [0.3, np.nan])


def test_a_negative_distance_is_no_match(file):
    file.write_text("0.3\n-1e-7\n-1\n")
    with pytest.raises(MorphkitError, match=r"negative distance -1 .*\(1 are negative\).*--failure=-1"):
        read_scores(file, distances=True)
    file.write_text("morph,subject,score\nM,a,0.3\nM,b,-1\nM,b,-1\n")
    assert np.isnan(read_morph_scores(file, {"x": (0.6, False)}, failure="-1")["x"].scores[0, 1]).all()
    file.write_text("M a 0.3\nM b -1\n")
    with pytest.raises(MorphkitError, match="negative distance -1"):
        read_morph_scores(file, {"x": (0.6, False)})


@pytest.mark.parametrize(
    "text", ["reference_subject,probe_subject,score\nA,a,0.8\nb,a,0.1\n", "A a p 0.8\nb a p 0.1\n"]
)
def test_ids_that_differ_only_in_case(file, text):
    file.write_text(text)
    with pytest.raises(MorphkitError, match="'A' and 'a' differ only in case"):
        read_scores(file)


@pytest.mark.parametrize("odd", ["# 9", "#9", "#"])
def test_an_id_that_starts_with_a_hash(file, odd):
    header, rows = (
        ("reference_subject", "probe_subject", "score"),
        [(a, b, 0.5) for a in ("a", odd) for b in ("a", odd)],
    )
    write_table(file, header, rows)
    assert read_scores(file).subjects.tolist() == [[a, b] for a, b, _ in rows]
    save(file, [header, ["# by Ann", " on Monday", " indoors"], *rows, ["# a", "a", 0.1]])
    assert read_scores(file).subjects.tolist() == [[a, b] for a, b, _ in rows]


def test_a_line_that_could_be_a_comment_or_a_morph(file):
    file.write_text("M\ta\t0.5\nM\tb\t0.5\n# 2\ta\t0.5\n# 2\tb\t0.5\n")
    with pytest.raises(MorphkitError, match="'# 2' could start a comment or be an id"):
        read_morph_scores(file, {"x": (0.5, True)})
    file.write_text(file.read_text().replace("#", "'#"))
    assert len(read_morph_scores(file, {"x": (0.5, True)})["x"]) == 2
