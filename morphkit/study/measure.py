"""Running one model over every image of a dataset, into a store."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from morphkit.errors import some
from morphkit.study.embedding import device_of
from morphkit.study.layout import medium_folder
from morphkit.study.params import Params
from morphkit.study.progress import say
from morphkit.study.stamps import stamp, weight_digests
from morphkit.study.store import Sets, System, files_of, write_store

Embed = Callable[[Any, Sequence[Path], object], Iterable[Any]]


def measure(params: Params, section: str, name: str, dataset: str, sets: Sets, embed: Embed, out: Path) -> None:
    model = params.build(section, name)
    weights = weight_digests(params, section, name)
    files = [medium_folder(dataset).parent / file for file in files_of(sets)]
    templates = embed(model, files, (stamp(params, section, name), weights))
    system = System(
        params.kind(section, name),
        getattr(model, "metric", None),
        device_of(model),
        weights,
        group=getattr(model, "group", "colour"),
        baseline=getattr(model, "baseline", False),
        precision=getattr(model, "precision", "float32"),
    )
    failures = write_store(out, system, sets, templates)
    listed = f"; failures to acquire: {some(failures)}" if failures else ""
    say(f"{name}: {len(files) - len(failures):,} of {len(files):,} images{listed}")
