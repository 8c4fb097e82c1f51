"""What a dataset, morpher, medium, recogniser or detector says about itself, apart from its interface."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Any, Protocol, runtime_checkable

from morphkit.assets import Requirement


@dataclass(frozen=True)
class Traits:
    """Each trait and its default. A class states a trait with an attribute of the same name."""

    restricted: bool = False  # whatever is made with it may go only to the restricted remote
    public_inputs: bool = False  # its files under inputs/ do not make it restricted
    # Methods
    control: bool = False  # its images show one person, so they are no morphs
    bound: bool = False  # a control that is scored from templates, as the best that any morph could do
    # Media
    simulated: bool = False  # it imitates a real medium, or comes after one that does
    description: str = ""  # what it is, for metadata and the report
    # Recognisers
    higher_is_match: bool | None = None  # for one that gives only scores
    baseline: bool = False  # too weak to count in G-MAP and MAP
    group: str = "colour"  # G-MAP takes its minimum within a group
    precision: str = "float32"
    # Detectors
    differential: bool = False  # it also sees a live photo
    side: int = 480  # of the portraits that it takes, in pixels
    in_workers: bool = False  # it runs best on one image in each worker process
    # Every model
    uses_torch: bool = True


def traits_of(model: object, **defaults: Any) -> Traits:
    """The traits that an object states, over `defaults`. No other code looks for optional attributes."""
    stated = {each.name: getattr(model, each.name) for each in fields(Traits) if hasattr(model, each.name)}
    return Traits(**defaults | stated)


@runtime_checkable
class HasWeights(Protocol):
    def weight_files(self) -> list[Path]:
        """The files of its weights, fetched if need be."""


@runtime_checkable
class HasInputs(Protocol):
    def input_files(self) -> list[Path]:
        """The files and folders that it reads, beyond those that its settings name."""


@runtime_checkable
class AwaitsInputs(Protocol):
    def awaited_files(self) -> list[Path]:
        """The files among its inputs that may not have come yet."""


@runtime_checkable
class RunsProgram(Protocol):
    def program_files(self) -> list[Path]:
        """The program that it runs, and the files that it gives to the program."""


@runtime_checkable
class HasRequirements(Protocol):
    def requirements(self) -> list[Requirement]:
        """The data and weights that it needs, for `morphkit doctor`."""


@runtime_checkable
class BuiltOnAnother(Protocol):
    @property
    def built_on(self) -> object:
        """Another kind's object that it is built on, as a lifted dataset is on one of photos."""
