"""Running one model over every image of a dataset, into a store."""

from collections.abc import Callable, Iterable, Sequence
from pathlib import Path
from typing import Any

from morphkit.errors import some
from morphkit.study.embedding import device_of
from morphkit.study.layout import measurements, medium_folder
from morphkit.study.params import Params
from morphkit.study.progress import say
from morphkit.study.stamps import stamp, weight_digests
from morphkit.study.store import System, files_of, read_sets, write_store

Embed = Callable[[Any, Sequence[Path], object], Iterable[Any]]


def measure(params: Params, section: str, name: str, dataset: str, embed: Embed, topic: str = "templates") -> None:
    model, sets = params.build(section, name), read_sets(params, dataset)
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
    failures = write_store(measurements(dataset, topic, name), system, sets, templates)
    listed = f"; failures to acquire: {some(failures)}" if failures else ""
    say(f"{name}: {len(files) - len(failures):,} of {len(files):,} images{listed}")
