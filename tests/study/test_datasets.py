import hashlib
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from morphkit import MorphkitError
from morphkit.assets import Download
from morphkit.datasets.folder import Folder
from morphkit.datasets.frll import Frll
from morphkit.datasets.orl import Orl
from morphkit.datasets.pairs import PairRule, pairs_by_rule, read_pairs
from morphkit.images import decode_image

SUBJECTS = ["001", "002", "1", "Zoë B"]


def test_orl_is_mended():
    orl = Orl()
    assert [sample.name for sample in orl.samples() if sample.failure] == ["s8_10", "s9_8"]
    assert {decode_image(orl.read(sample)).shape for sample in orl.samples() if not sample.failure} == {(112, 92, 3)}


def test_frll_has_its_1230_pairs(mirror):
    samples = Frll().samples()
    subjects = {sample.subject: vars(sample) for sample in samples}
    assert (len(samples), len(subjects), len(pairs_by_rule(PairRule(), subjects, seed=0))) == (204, 102, 1230)


def test_downloads_are_checked(tmp_path, monkeypatch):
    (tmp_path / "file").write_bytes(b"tampered")
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        monkeypatch.setenv("MORPHKIT_MIRROR", f"http://127.0.0.1:{server.server_port}/")
        monkeypatch.setenv("MORPHKIT_DOWNLOADS", str(tmp_path / "downloads"))
        download = Download("file", hashlib.sha256(b"genuine").hexdigest())
        with pytest.raises(MorphkitError, match="not the expected file; its SHA-256"):
            download.fetch()
        with pytest.raises(MorphkitError, match="HTTP 404"):
            Download("absent", download.sha256).fetch()
        assert not list((tmp_path / "downloads").iterdir())
        (tmp_path / "file").write_bytes(b"genuine")
        download.fetch().write_bytes(b"rotted")
        assert download.fetch().read_bytes() == b"genuine"
        server.shutdown()


def test_pair_rules():
    genders = {"a": "f", "b": "f", "c": "m", "d": "", "e": "f"}
    subjects = {name: {"gender": gender, "ethnicity": ""} for name, gender in genders.items()}

    def pairs(seed=0, likeness=None, **rule):
        return ["".join(pair) for pair in pairs_by_rule(PairRule(**rule), subjects, seed=seed, likeness=likeness)]

    assert pairs() == ["ab", "ad", "ae", "bd", "be", "cd", "de"] and len(pairs(same=())) == 10
    sample = partial(pairs, rule="sample", count=3)
    assert sample() == sample() != sample(1) and len(set(sample()) & set(pairs())) == 3
    places = np.array([0, 1, 1.1, 5, 7])
    assert pairs(rule="similar", likeness=-np.abs(places[:, None] - places)) == ["ab", "cd", "de"]
    with pytest.raises(MorphkitError, match="past the limit"):
        pairs_by_rule(PairRule(), dict.fromkeys(map(str, range(700)), subjects["a"]), seed=0)


@settings(derandomize=True, deadline=None, database=None)
@given(
    st.lists(st.permutations(SUBJECTS).map(lambda order: tuple(order[:2])), min_size=1, unique=True),
    st.sampled_from([",", ";", "\t", " , "]),
    st.sampled_from(["", "subject_a|subject_b\n", "\ufeffSubject A|SUBJECT B\n", "Pairs, May\n\nA|B\n|\n"]),
    st.sampled_from(["\n", "\r\n", "\n\n"]),
)
def test_pair_files_read_the_same_however_saved(tmp_path_factory, pairs, separator, head, end):
    path = tmp_path_factory.getbasetemp() / "pairs.csv"
    path.write_bytes((head + "\n".join(map("|".join, pairs))).replace("|", separator).replace("\n", end).encode())
    assert read_pairs(path, SUBJECTS) == pairs


def test_bad_pairs_are_reported_by_row(tmp_path):
    (tmp_path / "pairs.csv").write_text("subject_a,subject_b\n001,002\n002,002\n\n001,2\n001,002\n")
    with pytest.raises(
        MorphkitError, match=r"row 3: '002' is paired with itself; row 5: unknown .*'002'.*; row 6: repeats row 2"
    ):
        read_pairs(tmp_path / "pairs.csv", SUBJECTS)


def test_a_list_of_files_as_windows_saves_it(tmp_path):
    (tmp_path / "day 1").mkdir()
    for name in ("a.JPG", "b.jpg", "e\u0301.jpg", "extra.jpg"):
        (tmp_path / "day 1" / name).touch()
    rows = [
        "Visit 1",
        "Subject ID;File;Role;Sex",
        r"01;day 1\a.jpg;Probe;F",
        "01;day 1/b.jpg;;NA",
        "1;day 1/é.jpg;;",
        "1;gone.jpg;;M",
    ]
    (tmp_path / "list.csv").write_text("\r\n".join(rows), encoding="utf-8-sig")
    found = [(each.subject, each.role, each.gender, each.failure[:15]) for each in Folder(path=tmp_path).samples()]
    assert found == [
        ("01", "probe", "female", ""),
        ("01", "", "female", ""),
        ("1", "", "male", ""),
        ("1", "", "male", "listed in row 6"),
        ("", "", "", "not in the list"),
    ]
