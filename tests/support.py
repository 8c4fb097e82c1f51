"""Real faces, commands and studies for the tests."""

import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from ruamel.yaml import YAML

ROOT = Path(__file__).resolve().parent.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks_of(language, page):
    return re.findall(rf"^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"), re.M | re.S)


def orl_photo(subject, photo=1):
    from morphkit.datasets.orl import Orl
    from morphkit.images import decode_image

    orl = Orl()
    return decode_image(orl.read(next(each for each in orl.samples() if each.name == f"s{subject}_{photo}")))


def run(*command, cwd=None, ok=True, env=None):
    done = subprocess.run([str(part) for part in command], cwd=cwd, env=env, capture_output=True, text=True)
    assert (done.returncode == 0) == ok, done.stdout + done.stderr
    return done


def refusal(*arguments, cwd=None):
    """The one line with which `morphkit` turns a command down."""
    message = run("morphkit", *arguments, cwd=cwd, ok=False).stderr
    assert message.startswith("morphkit: ") and message.count("\n") == 1, message
    return message


@dataclass
class Study:
    folder: Path

    @classmethod
    def small(cls, folder, **sections):
        """The starter's 2D part on a few small portraits; `sections` replace those of its params.yaml."""
        from morphkit import init_study

        study = cls(init_study(folder))
        study.keep_2d()
        study.set(
            datasets={"orl": {"kind": "orl", "subjects": 8, "photos": 4}},
            portrait={"size": 300},
            methods={"landmark": {"kind": "landmark", "alpha": 0.5}, "unmorphed": {"kind": "unmorphed"}},
            evaluation={"fmr_percent": 1, "draws": 200, "fid_on_embeddings": "dlib"},
        )
        study.set(**sections)
        return study

    def keep_2d(self):
        """Empty the sections of 3D data, detectors and extractors."""
        kept = ("datasets", "portrait", "methods", "media", "recognizers", "evaluation")
        self.set(**{name: {} for name, value in self.params().items() if isinstance(value, dict) and name not in kept})

    def params(self):
        return YAML(typ="safe").load(self.folder / "params.yaml")

    def set(self, **sections):
        yaml = YAML()
        params = yaml.load(self.folder / "params.yaml")
        params.update(sections)
        yaml.dump(params, self.folder / "params.yaml")

    def run(self, *command, **options):
        return run(*command, cwd=self.folder, **options)

    def repro(self, *arguments, **options):
        """The names of the stages that ran."""
        output = self.run("dvc", "repro", *arguments, **options).stdout
        return re.findall(r"Running stage '(?:[^':]*:)?([^']*)'", output)

    def attempt(self, *command):
        """Run a command that may fail. Returns whether it succeeded."""
        return not subprocess.run([str(part) for part in command], cwd=self.folder, capture_output=True).returncode

    def git_objects(self):
        """Everything that git holds, in any commit, experiment or stash, or staged."""
        command = ["git", "cat-file", "--batch-all-objects", "--batch"]
        return subprocess.run(command, cwd=self.folder, capture_output=True, check=True).stdout

    def copy(self, folder):
        return Study(Path(shutil.copytree(self.folder, folder, symlinks=True)))

    def clone(self, folder):
        run("git", "clone", "--quiet", self.folder, folder)
        return Study(folder)

    def commit(self):
        self.run("git", "add", "--all")
        self.run("git", "commit", "--quiet", "--allow-empty", "--message", "Run the study")

    def results(self):
        from morphkit.evaluation.results import Results, load_results

        return Results(load_results(self.folder))

    def outputs(self):
        """The SHA-256 of every file that the stages wrote."""
        from morphkit.files import list_files, sha256

        files = [file for name in ("data", "reports") for file in list_files(self.folder / name)]
        return {file.relative_to(self.folder).as_posix(): sha256(file) for file in files}


def tiny_study(folder, **sections):
    """The quickest study that still has every 2D stage: no network, five subjects."""
    tiny = {
        "datasets": {"orl": {"subjects": 5, "photos": 3}},
        "methods": {"landmark": {"alpha": 0.5}},
        "recognizers": {"lbp": {}},
        "evaluation": {"fmr_percent": 5, "draws": 100},
    }
    return Study.small(folder, **tiny | sections)


def save_photos(folder, subjects=range(1, 5), photos=(1, 3)):
    """ORL's photos, a sub-folder per subject."""
    from PIL import Image

    for subject in subjects:
        (folder / f"s{subject}").mkdir(parents=True, exist_ok=True)
        for photo in photos:
            Image.fromarray(orl_photo(subject, photo)).save(folder / f"s{subject}/{photo}.png")
    return folder
