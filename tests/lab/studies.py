"""A small restricted study, and ways to look for its faces where they must not be."""

from morphkit import init_study
from tests.support import Study, save_photos

NAME = "volunteer"  # in every subject's id
QUICK = {
    "portrait": {"size": 200},
    "methods": {"landmark": {"alpha": 0.5}},
    "media": {},
    "recognizers": {"lbp": {}},
    "evaluation": {"fmr_percent": 10, "draws": 100},
}


def files_in(folder):
    return [path for path in folder.rglob("*") if path.is_file()]


def named_photos(folder, subjects=range(1, 5), photos=(1, 3)):
    for each in list(save_photos(folder, subjects, photos).glob("s*")):
        each.rename(folder / f"{NAME}{each.name[1:]}")
    return folder


def restricted_study(folder):
    """Finished and committed, with no remote yet."""
    study = Study(init_study(folder / "study", photos=named_photos(folder / "photos")))
    study.keep_2d()
    study.set(**QUICK)
    study.repro()
    study.commit()
    return study


def leaks(study, remote):
    """The files of an open remote, and the objects of git, that hold a picture or a subject's name."""
    contents = {str(file): file.read_bytes() for file in files_in(remote)}
    contents["git"] = study.git_objects()
    marks = (NAME.encode(), b"\x89PNG", b"JFIF", b"%PDF", b"image/jpeg")
    return [name for name, content in contents.items() if any(mark in content for mark in marks)]


def ambiguous_path(study, astray):
    """A relative path that leads to `astray` from the filesystem's root, and into the study's parent from the study."""
    assert astray.is_relative_to(study.parent)
    return f"..{astray}"
