"""Running one model over every image of a dataset, and storing its templates."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from morphkit.errors import first_few
from morphkit.files import staged_folder, write_json
from morphkit.recognition import Comparator
from morphkit.study.components import Component
from morphkit.study.embedding import Output, device_of, precision_of
from morphkit.study.image_sets import files_of, read_sets
from morphkit.study.layout import measurements, medium_folder
from morphkit.study.progress import say
from morphkit.study.templates import System, write_templates

Model = TypeVar("Model")


def write_no_templates(dataset: str, recognizer: str, reason: str) -> None:
    """Write the output that DVC expects of a recogniser that does not apply to a dataset."""
    with staged_folder(measurements(dataset, "templates", recognizer)) as folder:
        write_json(folder / "unused.json", {"reason": f"{dataset} {reason}"})
    say(f"{recognizer} is not used: {dataset} {reason}")


def measure(
    component: Component[Model],
    dataset: str,
    embed: Callable[[Model, Sequence[Path], object], Iterable[Output]],
    comparator: Comparator | None,
) -> None:
    """Store what `embed` gives for each image: a recogniser's templates or, with no `comparator`, FID's features."""
    model = component.model
    files = files_of(read_sets(component.study, dataset), colourless=component.traits.group == "depth")
    paths = [medium_folder(dataset).parent / file for file in files]
    templates = embed(model, paths, (component.stamp, component.weights))
    system = replace(System.of(component, comparator, device_of(model)), precision=precision_of(model))
    folder = measurements(dataset, "templates" if comparator else "features", component.name)
    failures = write_templates(folder, system, files, templates)
    listed = f"; failures to acquire: {first_few(failures)}" if failures else ""
    say(f"{component.name}: {len(files) - len(failures):,} of {len(files):,} images{listed}")
