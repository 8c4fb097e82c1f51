"""Photos and people that a dataset holds twice."""

import io
from contextlib import suppress

import numpy as np
import pytest
from PIL import Image

from morphkit import init_study, load_recognizer
from morphkit.datasets.frll import Frll
from morphkit.datasets.orl import Orl
from morphkit.errors import SampleError
from morphkit.faces.align import ALIGNMENTS
from morphkit.faces.copies import find_copies, thumbnails
from morphkit.faces.detect import find_face, find_landmarks
from morphkit.faces.portrait import frame_portrait
from morphkit.images import decode_image
from morphkit.recognition.identities import same_people
from morphkit.study.image_sets import read_index
from tests.support import Study, orl_photo, refusal, save_photos


def looked_at(photo):
    landmarks = find_landmarks(photo, find_face(photo))
    portrait = frame_portrait(photo, landmarks).image
    return thumbnails(photo, landmarks, portrait), ALIGNMENTS["dlib"](portrait, find_face(portrait, alone=False))


def saved_again(photo, scale, quality):
    image, buffer = Image.fromarray(photo), io.BytesIO()
    image.resize((round(image.width * scale), round(image.height * scale))).save(buffer, "JPEG", quality=quality)
    return decode_image(buffer.getvalue())


def prepared(tmp_path, photos):
    study = Study(init_study(tmp_path / "study", photos=photos))
    study.set(recognizers={"lbp": {}}, portrait={"size": 300}, evaluation={})
    study.run("morphkit", "stage", "raw", "photos")
    return study


def test_a_copy_of_a_reference_is_no_probe(tmp_path):
    photos = save_photos(tmp_path / "photos")
    Image.fromarray(saved_again(orl_photo(1), 1, 70)).save(photos / "s1/again.png")
    Image.fromarray(saved_again(orl_photo(2), 0.8, 80)).save(photos / "s2/smaller.png")
    study = prepared(tmp_path, photos)
    study.run("morphkit", "stage", "portraits", "photos")
    entries = read_index(study.folder / "data/images/photos/digital/bona_fide")
    failures = {entry.name: entry.failure for entry in entries if entry.failure}
    assert failures == {"s1/again.png": "a copy of s1/1.png", "s2/smaller.png": "a copy of s2/1.png"}


@pytest.mark.parametrize("scale", [None, 1.5])
def test_subjects_who_share_a_photo_stop_the_study(tmp_path, scale):
    photos = save_photos(tmp_path / "photos")
    Image.fromarray(saved_again(orl_photo(1), scale, 90) if scale else orl_photo(1)).save(photos / "s4/5.png")
    study = prepared(tmp_path, photos)
    assert "share a photo, and so are one person: 's1' and 's4'" in refusal(
        "stage", "portraits", "photos", cwd=study.folder
    )


@pytest.mark.slow
def test_one_person_under_two_ids_stops_the_study_unless_they_are_twins(tmp_path):
    photos = save_photos(tmp_path / "photos", [2], (5, 7))
    (photos / "s2").rename(photos / "again")
    study = prepared(tmp_path, save_photos(photos))
    study.run("morphkit", "stage", "portraits", "photos")
    assert "own photos do: 'again' and 's2'. Give" in refusal("stage", "pairs", "photos", cwd=study.folder)
    (study.folder / "inputs/twins.csv").write_text("s2,again\n")
    study.set(datasets={"photos": {"kind": "folder", "path": "inputs/photos", "twins": "inputs/twins.csv"}})
    assert "Pairs: 10" in study.run("morphkit", "stage", "pairs", "photos").stderr


@pytest.mark.slow
@pytest.mark.parametrize("kind", [Orl, Frll])
def test_public_datasets_hold_no_repeats_but_those_that_are_put_in(request, kind):
    if kind is Frll:
        request.getfixturevalue("mirror")
    source, rng = kind(), np.random.default_rng(7)
    usable = {}
    for sample in (sample for sample in source.samples() if not sample.failure):
        with suppress(SampleError):
            usable[sample] = looked_at(decode_image(source.read(sample)))
    samples, (originals, crops) = list(usable), zip(*usable.values(), strict=True)
    chosen = rng.choice(len(samples), 20, replace=False).tolist()
    least = 0.3 if kind is Frll else 0.8
    copies = [
        looked_at(
            saved_again(decode_image(source.read(samples[at])), rng.uniform(least, 1.3), int(rng.integers(50, 95)))
        )[0]
        for at in chosen
    ]
    assert set(find_copies([*originals, *copies])) == {(at, len(samples) + number) for number, at in enumerate(chosen)}

    templates, subjects = load_recognizer("dlib").embed(np.stack(crops)), np.array([each.subject for each in samples])
    people = [templates[subjects == subject] for subject in dict.fromkeys(subjects)]
    assert same_people(people) == []
    found = [same_people([*people[:at], own[::2], own[1::2], *people[at + 1 :]]) for at, own in enumerate(people)]
    assert np.mean([pairs == [(at, at + 1)] for at, pairs in enumerate(found)]) >= 0.95
