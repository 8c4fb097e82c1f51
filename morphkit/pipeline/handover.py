"""The images and the list of pairs that go to a recogniser in another room."""

import shutil
from collections.abc import Sequence
from pathlib import Path

from morphkit.cache import digest
from morphkit.files import staged_folder
from morphkit.recognition.returned import NamePair
from morphkit.study.comparisons import Positions
from morphkit.tables import write_table

_README = """These images are for evaluating a face recogniser. Some are face morphs, and their metadata says so.

pairs.csv lists the comparisons. Each row names two files in images/: the enrolled image and the probe.
Return that list with a third column, `score`. Write NaN where the system gives no score.
The rows may be in any order.
"""


def name_prefix(dataset: str) -> str:
    """The start of the names of all of a dataset's images."""
    return digest(dataset)[:4]


def write_handover(
    folder: Path, dataset: str, files: Sequence[Path], keys: Sequence[str], pairs: Positions
) -> list[NamePair]:
    """Write the images and the list, and return each pair's names.

    A name comes from the file's content. So it does not tell a morph from a bona fide, and a score cannot outlive
    the image that it was given for.
    """
    names = [f"{name_prefix(dataset)}{key[:20]}.png" for key in keys]
    named = [(names[a], names[b]) for a, b in pairs.tolist()]
    with staged_folder(folder) as out:
        (out / "images").mkdir()
        for name, file in sorted({names[at]: files[at] for at in set(pairs.ravel().tolist())}.items()):
            shutil.copyfile(file, out / "images" / name)
        write_table(out / "pairs.csv", ["enrolled", "probe"], sorted(set(named)))
        (out / "README.txt").write_text(_README, encoding="utf-8")
    return named
