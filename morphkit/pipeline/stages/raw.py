"""Bring a dataset's files into the study, with one table of its samples."""

import re

from morphkit.errors import SampleError
from morphkit.files import safe_name, sha256, staged_folder, write_json
from morphkit.pipeline.limits import check_size
from morphkit.study.components import load_study
from morphkit.study.image_sets import IndexEntry, write_index
from morphkit.study.layout import ABOUT, raw_folder
from morphkit.study.progress import say, track


def run(dataset: str) -> None:
    source = load_study().datasets[dataset].model
    samples, curated = source.samples(), source.curated
    check_size(dataset, samples)
    entries: dict[str, IndexEntry] = {}
    first_with: dict[tuple[str, str], str] = {}
    with staged_folder(raw_folder(dataset)) as folder:
        # References first: of two equal files, the probe is the one to leave out. A file that two
        # subjects share is refused later, if it shows a face.
        for sample in track(sorted(samples, key=lambda sample: sample.role != "reference"), dataset, len(samples)):
            suffix = re.search(r"\.[a-z0-9]{1,8}$", sample.path.name.lower().removesuffix(".bz2"))
            file = safe_name(sample.name) + (suffix[0] if suffix else "")
            entry = IndexEntry(sample.name, sample.subject, sample.role, file, "", "", sample.gender, sample.ethnicity)
            try:
                if sample.failure:
                    raise SampleError(sample.failure)
                data = source.read(sample)
                owner = "" if curated else sample.subject
                if data and (first := first_with.setdefault((owner, sha256(data)), sample.name)) != sample.name:
                    raise SampleError(f"the same file as {first}")
            except SampleError as error:
                entry = entry.failed(error)
            except OSError as error:
                entry = entry.failed(SampleError(f"it cannot be read ({error.strerror})"))
            else:
                (folder / file).write_bytes(data)
            entries[sample.name] = entry
        write_index(folder, (entries[sample.name] for sample in samples))
        write_json(folder / ABOUT, {"curated": curated})
    say(f"{dataset}: {len(samples):,} files of {len({sample.subject for sample in samples} - {''}):,} subjects")
