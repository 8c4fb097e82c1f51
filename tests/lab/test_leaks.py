"""No ordinary command takes a restricted face, or a subject's name, to git or to an open remote."""

import os
import sys

import pytest

from morphkit import init_study
from tests.lab.studies import NAME, QUICK, ambiguous_path, files_in, leaks, named_photos
from tests.support import Study, run, tiny_study

slow = pytest.mark.slow


def push_every_way(study):
    for options in ([], ["--all-commits", "--run-cache"]):
        study.run("dvc", "push", *options)


@slow
def test_no_edit_of_the_settings_opens_a_study(restricted, tmp_path):
    for remote in ("", "open"):
        restricted.set(remote=remote)
        restricted.run("dvc", "push")
        restricted.run("dvc", "push", "--remote", "open")
        restricted.commit()
    restricted.run("dvc", "exp", "run", "-S", "remote=lab")
    assert "image/jpeg" not in (restricted.folder / "reports/index.html").read_text()
    push_every_way(restricted)
    assert leaks(restricted, tmp_path / "open") == []
    vault = {file.read_bytes() for file in files_in(tmp_path / "vault")}
    assert all(file.read_bytes() in vault for file in restricted.folder.glob("[di]*/**/*.png"))


@slow
def test_an_open_study_that_tried_own_photos_stays_restricted(tmp_path):
    study = tiny_study(tmp_path / "study", **QUICK)
    study.run("dvc", "remote", "add", "--default", "open", tmp_path / "open")
    study.commit()
    named_photos(study.folder / "inputs/own")
    study.set(datasets={"orl": {"kind": "folder", "path": "inputs/own"}}, remote="restricted")
    study.repro()
    for undo in (["git", "restore", "params.yaml"], ["git", "restore", "."], ["git", "clean", "--force", "RESTRICTED"]):
        study.run(*undo)
        assert not study.attempt("dvc", "push")  # to the restricted remote, which has no address yet
    study.commit()
    assert leaks(study, tmp_path / "open") == [] and (study.clone(tmp_path / "clone").folder / "RESTRICTED").exists()


@slow
def test_a_plain_add_is_restricted_too_also_in_a_new_clone(restricted, tmp_path):
    for name in ("here", "there"):
        named_photos(restricted.folder / "inputs" / name, [9] if name == "here" else [10])
        restricted.run("dvc", "add", f"inputs/{name}")
        restricted.run("dvc", "push", f"inputs/{name}.dvc")
        restricted.commit()
        restricted = restricted.clone(tmp_path / name)
    assert leaks(restricted, tmp_path / "open") == [] and len(files_in(tmp_path / "vault")) == 6


@slow
@pytest.mark.parametrize("way", ["commit", "exp run", "exp save"])
def test_a_relative_remote_is_beside_the_study_in_every_revision(finished_restricted, tmp_path, way):
    study = finished_restricted.copy(tmp_path / "study")
    path = ambiguous_path(study.folder, tmp_path / "astray")
    study.run("dvc", "remote", "add", "--force", "restricted", path)
    if way == "commit":
        study.commit()
        study.run("dvc", "push", "--all-commits")
    else:
        run("git", "init", "--quiet", "--bare", tmp_path / "origin.git")
        study.run("git", "remote", "add", "origin", tmp_path / "origin.git")
        study.run("dvc", *way.split(), "--name", "trial")
        study.run("dvc", "exp", "push", "origin", "trial")
    assert files_in(study.folder / path) and not (tmp_path / "astray").exists()


def test_git_takes_only_what_is_known_to_be_safe(tmp_path):
    study = Study(init_study(tmp_path / "study"))
    unsafe = "morph.png again.pdf crops/a.png crops/.cache/ab/cd notes.csv reports/curves/det/m.png stages/m.png "
    unsafe += "inputs/lib/w.npy dvc_plots/index.html .dvc/config.local"
    safe = ["inputs/lib/__init__.py", "inputs/lib/deep/net.py", "inputs/pairs.csv", "reports/curves/det/a.csv"]
    for name in [*unsafe.split(), *safe]:
        (file := study.folder / name).parent.mkdir(parents=True, exist_ok=True)
        file.touch()
    assert study.run("git", "ls-files", "--others", "--exclude-standard").stdout.split() == safe


def test_a_restricted_studys_pair_list_goes_to_dvc_and_not_to_git(restricted, tmp_path):
    (restricted.folder / "inputs/pairs.csv").write_text(f"{NAME}1,{NAME}2\n")
    restricted.commit()
    assert "inputs/pairs.csv.dvc" in restricted.run("git", "ls-tree", "-r", "HEAD").stdout
    assert leaks(restricted, tmp_path / "open") == []


def test_a_users_class_takes_nothing_restricted_into_an_open_study(tmp_path):
    study = tiny_study(tmp_path / "study", methods={"own": {"kind": "own:Own"}})
    named_photos(study.folder / "inputs/visit", [9])
    (module := study.folder / "inputs/own.py").write_text("class Own:\n    def morph(self, a, b, face=''): ...\n")
    study.run("morphkit", "stage", "check")
    assert not any(NAME in file.read_text() for file in files_in(study.folder / "data/stamps"))
    module.write_text(module.read_text().replace("''", f"'inputs/visit/{NAME}9/1.png'"))
    assert "methods.own is restricted" in study.run("morphkit", "stage", "check", ok=False).stderr


def test_a_hook_of_the_users_still_runs(tmp_path):
    study = Study(init_study(tmp_path / "study"))
    (hook := study.folder / ".git/hooks/pre-commit").write_text("#!/bin/sh\ntouch ran\n")
    study.run("morphkit", "stage", "link")
    study.commit()
    assert (study.folder / "ran").exists() and "morphkit" in hook.read_text()


def test_init_copies_only_the_listed_photos(tmp_path):
    photos = named_photos(tmp_path / "photos", range(1, 4))
    (photos / "consent.pdf").write_text("private")
    listed = [f"{NAME}{subject}/{photo}.png" for subject in (1, 2) for photo in (1, 3)]
    (photos / "list.csv").write_text("subject,path\n" + "".join(f"{name[:-6]},{name}\n" for name in listed))
    done = run("morphkit", "init", tmp_path / "study", "--photos", photos / "list.csv")
    copy = tmp_path / "study/inputs/photos"
    assert {str(file.relative_to(copy)) for file in files_in(copy)} == {*listed, "list.csv", ".gitignore"}
    assert f"not copied: {NAME}3/1.png" in done.stderr


def test_libraries_are_told_not_to_report_usage():
    switches = ("ORT_DISABLE_TELEMETRY", "HF_HUB_DISABLE_TELEMETRY", "DVC_NO_ANALYTICS", "RAY_USAGE_STATS_ENABLED")
    program = f"import morphkit, os, sys; print(*map(os.getenv, {switches}), 'onnxruntime' in sys.modules)"
    environment = {name: value for name, value in os.environ.items() if name not in switches}
    assert run(sys.executable, "-c", program, env=environment).stdout.split() == ["1", "1", "1", "0", "False"]


@slow
def test_dvc_works_before_the_restricted_remote_has_an_address(finished_restricted, tmp_path):
    study = finished_restricted.copy(tmp_path / "study")
    for command in ("checkout", "diff", "gc --workspace --force", "plots diff", "exp run -S seed=1"):
        study.run("dvc", *command.split())
    assert "dvc remote modify restricted url" in study.run("dvc", "push", ok=False).stderr
