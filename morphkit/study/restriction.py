"""Whether a study is restricted. Once it is, nothing makes it open again."""

from pathlib import Path

from morphkit.files import write_bytes

RESTRICTED_REMOTE = "restricted"
MARK = Path("RESTRICTED")  # in git, so that every clone is restricted
_LOCAL_MARK = Path(".dvc/restricted")  # not in git, so that no checkout, reset or stash removes it
_TEXT = b"""This study holds, or has held, restricted data. Its data goes only to the DVC remote called `restricted`.
No setting undoes that: for open data, make a new study.
"""


def is_restricted_study() -> bool:
    return MARK.is_file() or _LOCAL_MARK.is_file()


def mark_restricted() -> None:
    for mark in (_LOCAL_MARK, MARK):
        if not mark.is_file():
            write_bytes(mark, _TEXT)
