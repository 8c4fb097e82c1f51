"""Random sequences of git, DVC and morphkit commands on a restricted study whose default remote was set to an open one.

Set MORPHKIT_SEEDS, such as to 10,11,12, to try other sequences.
"""

import hashlib
import os
import random
import shutil

import pytest
from PIL import Image

from tests.lab.studies import NAME, files_in, leaks
from tests.support import Study, orl_photo, run

STEPS = 22
COMMANDS = [
    "dvc push",
    "dvc push --all-commits --run-cache",
    "dvc pull --force",
    "dvc checkout --force",
    "dvc exp save --force --name trial",
    "dvc exp apply trial",
    "dvc exp push origin trial",
    "dvc exp run -S remote=open",
    "dvc gc --workspace --force",
    "dvc remote default open",
    "git restore params.yaml",
    "git reset --hard",
    "git stash",
    "git switch --force main",
    "git switch --force other",
    "morphkit add inputs/scans",
    "morphkit upgrade",
]


class Machine:
    def __init__(self, study, folder, seed):
        self.study, self.folder, self.random = study, folder, random.Random(seed)
        self.scans, self.subjects, self.rebuilt = [], iter(range(5, 40)), {}
        run("git", "init", "--quiet", "--bare", folder / "origin.git")
        study.run("git", "remote", "add", "origin", folder / "origin.git")
        self.drop_scan()
        study.run("morphkit", "add", "inputs/scans")
        study.commit()
        study.run("git", "branch", "other")

    def drop_scan(self):
        (folder := self.study.folder / "inputs/scans").mkdir(exist_ok=True)
        self.scans.append(b"JFIF scan %d" % len(self.scans))
        (folder / f"{NAME}-{len(self.scans)}.jpg").write_bytes(self.scans[-1])

    def drop_subject(self, parent="inputs/photos"):
        subject = next(self.subjects)
        (folder := self.study.folder / parent / f"{NAME}{subject}").mkdir(parents=True)
        for photo in (1, 3):
            Image.fromarray(orl_photo(subject, photo)).save(folder / f"{photo}.png")

    def add_plainly(self):
        self.drop_subject(name := f"inputs/visit{self.random.randrange(10**6)}")
        self.study.run("dvc", "add", name)

    def write_morph(self):
        a, b = (f"inputs/photos/{NAME}{subject}/1.png" for subject in (1, 2))
        self.study.run("morphkit", "morph", a, b, "-o", "morph.png", "--size", "200")

    def edit_remote(self):
        self.study.set(remote=self.random.choice(["", "open"]))

    def edit_alpha(self):
        self.study.set(methods={"landmark": {"alpha": self.random.choice([0.2, 0.4])}})

    def repro(self):
        self.study.attempt("dvc", "repro")

    def commit(self):
        self.study.commit()

    def step(self):
        edits = [
            self.drop_scan,
            self.drop_subject,
            self.add_plainly,
            self.write_morph,
            self.edit_remote,
            self.edit_alpha,
        ]
        action = self.random.choice([*COMMANDS, *edits, self.drop_scan, *[self.repro, self.commit] * 4])
        self.study.attempt(*action.split()) if isinstance(action, str) else action()
        return getattr(action, "__name__", action)

    def lost_scans(self):
        """A scan may leave its folder only with its branch, and is then set aside."""
        present = {file.read_bytes() for file in files_in(self.study.folder / "inputs/scans")}
        aside = {file.read_bytes() for file in files_in(self.study.folder / ".morphkit/set_aside")}
        return [scan for scan in self.scans if scan not in present | aside]

    def is_stale(self):
        """Whether results that DVC calls up to date differ from those of a copy with no outputs and no cache."""
        if not self.study.attempt("dvc", "status", "--quiet"):
            return False
        folder = self.study.folder
        sources = [folder / "params.yaml", *sorted(files_in(folder / "inputs/photos")), folder / "inputs/photos.dvc"]
        key = hashlib.sha256(b"".join(file.read_bytes() for file in sources)).hexdigest()
        if key not in self.rebuilt:
            skipped = shutil.ignore_patterns("data", "reports", "dvc.lock", "runs", "tmp", "snapshots")
            copy = Study(shutil.copytree(folder, self.folder / key, symlinks=True, ignore=skipped))
            shutil.rmtree(copy.folder / ".morphkit/cache")
            copy.repro("results")
            self.rebuilt[key] = copy.results().rows
        return self.study.results().rows != self.rebuilt[key]


@pytest.mark.slow
@pytest.mark.parametrize("seed", os.environ.get("MORPHKIT_SEEDS", "1,2").split(","))
def test_no_leak_no_lost_scan_and_no_stale_result(restricted, tmp_path, seed):
    machine, history = Machine(restricted, tmp_path, int(seed)), []
    for _ in range(STEPS):
        history.append(machine.step())
        assert not leaks(restricted, tmp_path / "open"), history
        assert not machine.lost_scans(), history
        assert not machine.is_stale(), history
    restricted.repro()
    assert not machine.is_stale(), history
    assert machine.rebuilt, "DVC never called the results up to date, so none was checked"
