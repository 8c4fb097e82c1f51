"""What morphkit itself adds to each comparison of a closed recogniser, and the medium `compressed`."""

import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.harness import new_study, time_command, time_function, watch
from morphkit.faces.portrait import make_portrait
from morphkit.printscan.compressed import CompressedMedium
from tests.support import orl_photo

# A program that takes no time to speak of: it tells mated pairs by their files' names.
MATCH = """NR > 1 { n = split($1, a, "/"); m = split($2, b, "/"); split(a[n], x, "_"); split(b[m], y, "_")
print (x[1] == y[1]) + rand() / 2 > out }"""


def measure():
    vendor = {"kind": "command", "run": ["awk", "-F,", "-v", "out={scores}", MATCH, "{pairs}"], "higher_is_match": True}
    media = {f"jpeg_{quality}": {"kind": "compressed", "quality": quality} for quality in (50, 90)}
    with TemporaryDirectory() as folder:
        sections = {"recognizers": {"vendor": vendor}, "media": media, "portrait": {"size": 200}, "evaluation": {}}
        study = new_study(Path(folder, "study"), only_2d=True, **sections)
        watch("dvc", "repro", "stages/media/dvc.yaml:plan@orl", cwd=study)
        command = ("morphkit", "stage", "templates", "orl", "vendor")
        count = int(watch(*command, cwd=study).lines[0][1].split()[1].replace(",", ""))
        shutil.rmtree(study / ".morphkit/cache")
        timing = time_command(f"`command`, {count:,} comparisons in lists", *command, cwd=study, repeats=1)
        yield timing.noting(f"{1000 * timing.cold / count:.3f} ms a comparison, start-up included; warm is all cached")
    image = make_portrait(orl_photo(1)).image
    for kind in ("jpeg", "jpeg2000"):
        medium = CompressedMedium(format=kind, kilobytes=15, size=(413, 531))
        yield time_function(f"`compressed`, {medium.description}", lambda medium=medium: len(medium.encode(image, {})))
