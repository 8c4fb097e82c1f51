import pytest
from PIL import Image

from morphkit.errors import MorphkitError
from morphkit.images import read_image, read_origin
from morphkit.printscan import Wanted, untracked
from morphkit.printscan.cropped import CroppedMedium


@pytest.fixture
def collect(originals, tmp_path):
    def work(files, **settings):
        for name, original in files.items():
            (tmp_path / "in" / name).parent.mkdir(parents=True, exist_ok=True)
            loose = Image.open(originals / f"{original}.png").rotate(1.5, translate=(9, -7), fillcolor="white")
            loose.point(lambda level: 20 + 0.85 * level).resize((1203, 1196)).save(tmp_path / "in" / name)
        wanted = [
            Wanted((f"{image_set}/{name}", name), originals / f"{name}.png", tmp_path / f"out/{image_set}/{name}.png")
            for image_set, name in [("a", "s0+s1"), ("a", "s0+s2"), ("b", "s0+s2"), ("c", "s0"), ("c", "s1")]
        ]
        return CroppedMedium(folder=tmp_path / "in", **settings).collect(wanted, None, untracked)

    return work


def test_photos_come_in_by_name(collect, tmp_path):
    found = collect({"S0+s1.JPG": "s0+s1", "a/s0+s2.tif": "s0+s1", "c/s0.png": "s0", "d/s1.jpg": "s1"})
    assert read_origin(tmp_path / "out/a/s0+s1.png")["contributors"] == ["s0", "s1"]
    assert read_image(tmp_path / "out/c/s0.png").shape == (600, 600, 3)
    assert [(each.names[0], reason[:21]) for each, reason in found.lost.items()] == [
        ("a/s0+s2", "not like its original")
    ]
    assert not (tmp_path / "out/a/s0+s2.png").exists()
    assert {each.names[0] for each in found.pending} == {"b/s0+s2", "c/s1"}
    assert list(found.quality["unused"]) == ["d/s1.jpg"]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"s0+s2.png": "s0+s2"}, "could be the scan of a/s0.s2; b/s0.s2"),
        ({"s0.png": "s0", "c/s0.png": "s0"}, "both scans of"),
    ],
)
def test_an_ambiguous_name_is_refused(collect, files, message):
    with pytest.raises(MorphkitError, match=message):
        collect(files)
