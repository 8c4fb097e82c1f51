"""Tracked inputs: nothing that a user puts there is lost, and they follow the branch."""

import shutil

import pytest

from tests.lab.studies import NAME, files_in, named_photos
from tests.support import refusal

pytestmark = pytest.mark.slow


def photos_of(study):
    folder = study.folder / "inputs/photos"
    return {str(file.relative_to(folder)): file.read_bytes() for file in files_in(folder) if file.suffix == ".png"}


def drop(study, subject):
    named_photos(study.folder / "inputs/photos", [subject])


def test_files_not_yet_added_outlive_every_forced_checkout(restricted, tmp_path):
    restricted.commit()
    restricted.run("dvc", "push")
    restricted.run("dvc", "exp", "save", "--name", "trial")
    clone = restricted.clone(tmp_path / "clone")
    clone.run("dvc", "pull")
    for study, commands in ((restricted, ["exp apply trial", "pull --force"]), (clone, ["pull --force"])):
        drop(study, 9)
        before = photos_of(study)
        for command in commands:
            study.run("dvc", *command.split())
        assert photos_of(study) == before
    clone.run("morphkit", "doctor")
    assert photos_of(clone) == photos_of(restricted)


def test_writing_over_a_pulled_photo_leaves_its_committed_version(restricted, tmp_path):
    restricted.commit()
    restricted.run("dvc", "push")
    clone = restricted.clone(tmp_path / "clone")
    clone.run("dvc", "pull")
    assert clone.repro() == ["link"] and not clone.run("git", "status", "--porcelain").stdout
    photos = clone.folder / "inputs/photos"
    shutil.copyfile(photos / f"{NAME}2/1.png", photos / f"{NAME}1/1.png")
    shutil.rmtree(clone.folder / ".morphkit/snapshots")
    assert f"Set aside under .morphkit/set_aside: inputs/photos/{NAME}1/1.png" in (
        clone.run("morphkit", "restore", "inputs/photos").stderr
    )
    assert photos_of(clone) == photos_of(restricted)


@pytest.mark.parametrize("add", ["morphkit add", "dvc add", "morphkit doctor"])
def test_the_photos_follow_the_branch_without_a_checkout(restricted, add):
    restricted.commit()
    pointer, before = (restricted.folder / "inputs/photos.dvc").read_text(), photos_of(restricted)
    restricted.run("git", "switch", "--create", "more")
    drop(restricted, 9)
    restricted.run(*add.split(), *["inputs/photos"] * add.endswith("add"))
    restricted.commit()
    more = photos_of(restricted)
    restricted.run("git", "switch", "main")
    restricted.repro()
    assert photos_of(restricted) == before and (restricted.folder / "inputs/photos.dvc").read_text() == pointer
    assert restricted.results().one(metric="prodavg_mmpmr").n == 6
    restricted.run("git", "switch", "--force", "more")
    restricted.run("morphkit", "doctor")
    assert photos_of(restricted) == more


def test_a_photo_that_no_commit_holds_is_carried_over(restricted):
    drop(restricted, 9)
    before = photos_of(restricted)
    restricted.run("morphkit", "add", "inputs/photos")
    restricted.run("git", "restore", ".")
    restricted.run("morphkit", "doctor")
    assert photos_of(restricted) == before


def test_a_name_taken_on_both_sides_is_refused(restricted):
    restricted.commit()
    scan = restricted.folder / "inputs/photos/scan.txt"
    restricted.run("git", "switch", "--create", "theirs")
    scan.write_text("theirs")
    restricted.run("morphkit", "add", "inputs/photos")
    restricted.commit()
    restricted.run("git", "switch", "main")
    restricted.run("morphkit", "doctor")
    scan.write_text("mine")
    restricted.run("git", "merge", "theirs")
    assert "changed both here and in inputs/photos.dvc" in refusal("doctor", cwd=restricted.folder)
    scan.rename(mine := scan.with_stem("mine"))
    restricted.run("morphkit", "doctor")
    assert (scan.read_text(), mine.read_text()) == ("theirs", "mine")


def test_a_merge_keeps_the_photos_of_both_branches(restricted):
    restricted.commit()
    expected = {}
    for subject, switch in ((9, ["--create", "theirs"]), (10, ["main"])):
        restricted.run("git", "switch", *switch)
        restricted.run("morphkit", "doctor")
        drop(restricted, subject)
        restricted.run("morphkit", "add", "inputs/photos")
        restricted.commit()
        expected |= photos_of(restricted)
    assert not restricted.attempt("git", "merge", "theirs")
    restricted.run("morphkit", "doctor")
    restricted.commit()
    restricted.run("morphkit", "restore", "inputs/photos")
    assert photos_of(restricted) == expected and len(expected) == 12
