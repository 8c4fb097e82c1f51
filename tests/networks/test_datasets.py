import csv

import pytest

from morphkit import MorphkitError
from morphkit.datasets.licensed import Feret, Frgc
from morphkit.datasets.morph_sets import read_morph_set
from morphkit.errors import SampleError
from morphkit.images import decode_image
from tests.networks.trees import feret_tree, frgc_tree, put
from tests.support import orl_photo

FRLL = {f"{subject:03}_{photo}": f"{subject:03}" for subject in range(1, 200) for photo in ("03", "08")}


def names(dataset, subject):
    return [sample.name for sample in dataset.samples() if sample.subject == subject]


def test_feret(tmp_path):
    feret = Feret(path=feret_tree(tmp_path, (1, 4)))
    assert names(feret, "00001") == ["00001_930831_fa", "00001_940422_fa", "00001_930831_fb_a"]
    first, *_, last = feret.samples()
    assert (first.gender, first.ethnicity, last.gender) == ("male", "white", "female")
    assert (decode_image(feret.read(first)) == orl_photo(1)).all()
    first.path.write_bytes(first.path.read_bytes()[:500])
    with pytest.raises(SampleError, match="truncated"):
        feret.read(first)


def test_frgc_spreads_its_photos_and_keeps_the_morphs_sources_as_references(tmp_path):
    path = frgc_tree(tmp_path / "frgc", (5, 6), photos=5)
    assert names(Frgc(path=path, photos=3), "04505") == ["04505d80", "04505d160", "04505d40"]
    put(tmp_path / "morphs/04505d80_04506d160.jpg", b"")
    samples = Frgc(path=path, photos=2, pairs={"morphs": tmp_path / "morphs"}).samples()
    expected = [("04505d80", "reference"), ("04505d120", ""), ("04506d160", "reference"), ("04506d80", "")]
    assert [(sample.name, sample.role) for sample in samples] == expected


def test_frgcs_references_are_controlled_photos(tmp_path):
    frgc = Frgc(path=frgc_tree(tmp_path, (5, 6)))
    put(tmp_path / "nd1/Fall2002/04600d01.jpg", b"a training photo, which no list describes")
    samples = frgc.samples()
    assert [(each.name, each.role) for each in samples[:3]] == [
        ("04505d80", ""),
        ("04505d120", ""),
        ("04505d40", "probe"),
    ]
    assert samples[-1].subject == "04600" and "controlled" in samples[-1].failure
    next(tmp_path.rglob("*.xml")).unlink()
    with pytest.raises(MorphkitError, match=r"controlled photos.*missing.*FRGC_Exp_2\.0\.4_Target\.xml"):
        frgc.samples()


@pytest.mark.parametrize("kind", [Feret, Frgc])
def test_a_folder_of_something_else_shows_the_layout(kind, tmp_path):
    with pytest.raises(MorphkitError, match=f"0 subjects found.*{kind.layout}"):
        kind(path=tmp_path).samples()


@pytest.mark.parametrize(
    ("name", "photos", "subjects", "sources"),
    [
        ("001_002.jpg", FRLL, ("001", "002"), ()),
        ("001_03_102_03_alpha0.5_combined_morph_q33.jpg", FRLL, ("001", "102"), ("001_03", "102_03")),
        ("04514d04_02463d546.JPG", {"04514d04": "04514", "02463d99": "02463"}, ("04514", "02463"), ("04514d04",)),
        (
            "00002_940928_fa_a.png_00003_940307_fb.png",
            {"00002_940928_fa": "00002", "00002_940928_fa_a": "00002", "00003_940307_fb": "00003"},
            ("00002", "00003"),
            ("00002_940928_fa_a", "00003_940307_fb"),
        ),
        ("1_2_0.5.png", {"1/2.png": "1", "2/1.png": "2", "5/1.png": "5"}, ("1", "2"), ()),
        ("Zoë Roy-al.png", {"Zoë Roy/a.png": "Zoë Roy", "Al/a.png": "Al"}, ("Zoë Roy", "Al"), ()),
    ],
)
def test_contributors_from_a_file_name(name, photos, subjects, sources, tmp_path):
    put(tmp_path / name, b"")
    [morph] = read_morph_set(tmp_path, photos)
    assert (morph.subjects, morph.photos, morph.failure) == (subjects, sources, "")


def test_idiaps_pairs(shared, tmp_path):
    with (shared / "reference/pairs/frll_morphs_1222.csv").open() as file:
        pairs = [tuple(row) for row in csv.reader(file)][1:]
    for a, b in pairs:
        put(tmp_path / f"{a}_{b}.jpg", b"")
    morphs = read_morph_set(tmp_path, FRLL)
    assert [morph.subjects for morph in morphs] == sorted(pairs)
    assert [morph.failure for morph in morphs if morph.failure] == ["it pairs a subject with itself"] * 3


def test_folders_that_are_not_one_set_of_morphs(tmp_path):
    put(tmp_path / "morph_amsl/001_03.jpg", b"")
    with pytest.raises(MorphkitError, match=r"001_03\.jpg: its name gives 1 of the dataset's subjects"):
        read_morph_set(tmp_path, FRLL)
    put(tmp_path / "morph_opencv/001_002.jpg", b"")
    with pytest.raises(MorphkitError, match="2 tools; name one folder, such as morph_amsl"):
        read_morph_set(tmp_path, FRLL)


def test_a_list(tmp_path):
    put(tmp_path / "set/m1.png", b"")
    text = "My morphs\r\nMorph;Subject A;Subject B;Photo A\r\nset\\M1.png;001;002;001_03.jpg\r\nm2.png;001;003\r\n"
    found, absent = read_morph_set(put(tmp_path / "morphs.csv", text.encode("utf-8-sig")), FRLL)
    assert (found.path, found.subjects, found.photos) == (tmp_path / "set/m1.png", ("001", "002"), ("001_03",))
    assert "row 4, but not found" in absent.failure


@pytest.mark.parametrize(
    ("row", "reason"),
    [
        ("m.png,1,2", "unknown subject '1'"),
        ("m.png,001", "needs a morph and two subjects"),
        ("m.png,001,002,002_03", "no photo '002_03' of subject '001'"),
        ("first.png,001,003", "listed twice"),
    ],
)
def test_a_bad_row_is_named(row, reason, tmp_path):
    table = put(tmp_path / "morphs.csv", f"morph,subject_a,subject_b,photo_a\nfirst.png,001,002\n{row}\n".encode())
    with pytest.raises(MorphkitError, match=f"row 3: .*{reason}"):
        read_morph_set(table, FRLL)
