"""The entries of params.yaml as typed components. Each is resolved once, when it is first asked for."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from importlib import import_module
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Generic, TypeVar

from pydantic import BaseModel, ValidationError

from morphkit.assets import Requirement
from morphkit.errors import MorphkitError, suggestion
from morphkit.faces.finders import Finder, FindsFaces
from morphkit.fingerprint import is_own
from morphkit.settings import build, explain, find_class, options_of, takes_setting
from morphkit.study.layout import DIGITAL, PARAMS
from morphkit.study.params import COMMON_KEYS, SECTIONS, CommonSettings, Params, import_from_inputs, load_params
from morphkit.study.stamps import Stamp, make_stamp, named_paths, path_digest
from morphkit.study.user_code import Dependencies, user_dependencies
from morphkit.traits import AwaitsInputs, HasInputs, HasRequirements, HasWeights, Traits, traits_of

if TYPE_CHECKING:  # a stage imports only the kinds that it uses
    from morphkit.datasets.base import Dataset
    from morphkit.datasets.clouds import CloudDataset
    from morphkit.detection import Detector
    from morphkit.morph2d import PortraitMorpher
    from morphkit.morph3d import CloudMorpher, SubjectMorpher
    from morphkit.printscan import Medium, PaperMedium
    from morphkit.recognition import Recognizer
    from morphkit.recognition.depth import DepthRecognizer
    from morphkit.recognition.extractors import Extractor
    from morphkit.recognition.matcher import Matcher
    from morphkit.recognition.returned import ReturnedScores

Model = TypeVar("Model", covariant=True)


@dataclass(frozen=True, eq=False)
class Component(Generic[Model]):
    """One entry of params.yaml, with the object that it describes."""

    study: Study
    section: str
    name: str
    kind: str
    settings: dict[str, Any]  # as typed
    model: Model
    traits: Traits
    common: CommonSettings
    after: Component[Any] | None = None  # for a medium, the one that it comes after

    def __str__(self) -> str:
        return f"{self.section}.{self.name}"

    @cached_property
    def options(self) -> dict[str, Any]:
        """Its settings for the record, with the defaults filled in if its kind is built in."""
        given = {key: value for key, value in self.settings.items() if key not in ("kind", "restricted")}
        return options_of(self.model) or given

    @cached_property
    def input_files(self) -> list[Path]:
        """The files and folders that its settings name, and any more that it says it reads."""
        named = named_paths(self.model if isinstance(self.model, BaseModel) else self.settings)
        read = map(Path, self.model.input_files() if isinstance(self.model, HasInputs) else ())
        awaited = self.model.awaited_files() if isinstance(self.model, AwaitsInputs) else []
        return sorted({*named, *read} - {file for file in awaited if not file.exists()})

    @property
    def requirements(self) -> list[Requirement]:
        return self.model.requirements() if isinstance(self.model, HasRequirements) else []

    @cached_property
    def weights(self) -> dict[str, str]:
        """The SHA-256 of each file of its weights, fetched if need be; or else of each of its input files."""
        paths = self.model.weight_files() if isinstance(self.model, HasWeights) else self.input_files
        return {path.name: path_digest(path) for path in paths}

    @property
    def gives_templates(self) -> bool:
        """Whether it is a recogniser that gives templates, and not only scores."""
        from morphkit.recognition import Recognizer

        return isinstance(self.model, Recognizer)

    @cached_property
    def user_code(self) -> Dependencies | None:
        """What its code depends on, if that code is a user's."""
        return user_dependencies(self.model, self.kind, self.settings)

    @cached_property
    def recognizer(self) -> Component[Recognizer] | None:
        """For a detector that works on templates, the recogniser that makes them."""
        if self.section != "detectors":
            return None
        from morphkit.detection import TemplateDetector

        recognizers = self.study.sections["recognizers"]
        return recognizers[self.model.recognizer] if isinstance(self.model, TemplateDetector) else None

    @cached_property
    def stamp(self) -> Stamp:
        """All that its outputs depend on, apart from their inputs."""
        claimed = self.study.input_files() if self.user_code else []
        # Settings such as `threshold` change how scores are judged, but not the scores.
        settings = {key: value for key, value in self.settings.items() if key not in self._judging_keys}
        own = make_stamp(self.model, settings, self.input_files, self.user_code, claimed)
        if self.section in ("recognizers", "detectors") or isinstance(self.model, FindsFaces):
            own["landmarks"] = self.study.finder
        earlier = {"recognizer": self.recognizer, "after": self.after}
        return {key: component.stamp for key, component in earlier.items() if component} | own

    @property
    def _judging_keys(self) -> set[str]:
        return {key for key in self.common.model_fields_set - {"after"} if not takes_setting(type(self.model), key)}


class Section(Mapping[str, Component[Model]]):
    """The components of one section of params.yaml, by name."""

    def __init__(self, study: Study, section: str) -> None:
        self._study, self._section, self._entries = study, section, study.params.entries(section)
        self._resolved: dict[str, Component[Any]] = {}

    def __iter__(self) -> Iterator[str]:
        return iter(self._entries)

    def __len__(self) -> int:
        return len(self._entries)

    def __contains__(self, name: object) -> bool:
        return name in self._entries

    def __getitem__(self, name: str) -> Component[Model]:
        if name not in self._entries:
            raise MorphkitError(f"{PARAMS}: no '{name}' under {self._section}; {suggestion(name, self._entries)}")
        if name not in self._resolved:
            self._resolved[name] = self.resolve(name, self._entries[name])
        return self._resolved[name]

    def resolve(self, name: str, settings: dict[str, Any]) -> Component[Model]:
        """The component that an entry with these settings describes."""
        package, kind = import_module(SECTIONS[self._section]), str(settings.get("kind", name))
        options = {key: value for key, value in settings.items() if key != "kind"}
        import_from_inputs()
        try:
            common = _take_common(cls := find_class(package.KINDS, kind), self._section, options)
            if issubclass(cls, FindsFaces):
                if "landmarks" in options:
                    raise MorphkitError("`landmarks` is set for the whole study; move it under `portrait`")
                options["landmarks"] = self._study.finder
            model = build(package.KINDS, kind, options)
            _check_interface(model, package.INTERFACES)
            self._check_chain(name)
        except MorphkitError as error:
            raise MorphkitError(f"{PARAMS}: {self._section}.{name}: {error}") from None
        after = self[common.after] if common.after else None
        traits = _medium_traits(model, name, kind, after) if self._section == "media" else traits_of(model)
        if common.higher_is_match is not None:
            traits = replace(traits, higher_is_match=common.higher_is_match)
        return Component(self._study, self._section, name, kind, settings, model, traits, common, after)

    def _check_chain(self, name: str) -> None:
        chain = [name]
        while self._section == "media" and (earlier := self._entries[chain[-1]].get("after")) not in (None, DIGITAL):
            if str(earlier) not in self._entries:
                raise MorphkitError(f"`after` names no medium of this study; {suggestion(str(earlier), self._entries)}")
            if earlier in chain:
                raise MorphkitError(f"`after` goes round in a circle: {', '.join([*chain, earlier])}")
            chain.append(earlier)


def _take_common(cls: type, section: str, options: dict[str, Any]) -> CommonSettings:
    """The settings that any entry of a section may have. They are removed from `options`, unless `cls` takes them."""
    given = {key: options[key] for key in COMMON_KEYS.get(section, ()) if key in options}
    for key in [*given, "restricted"]:
        if key in options and not takes_setting(cls, key):
            del options[key]
    if "threshold" in options and hasattr(cls, "embed"):
        given.pop("threshold", None)  # the class's own, which need not be a threshold on its scores
    try:
        return CommonSettings(**{key: value for key, value in given.items() if (key, value) != ("after", DIGITAL)})
    except ValidationError as error:
        raise MorphkitError(explain(error)) from None


def _medium_traits(model: object, name: str, kind: str, after: Component[Any] | None) -> Traits:
    """A medium's traits, with those of the media before it. A user's medium may be called simulated by name."""
    named = not is_own(type(model).__module__) and "simulated" in name
    traits = traits_of(model, simulated=named, description=f"{'a simulation by' if named else 'made by'} {kind}")
    if not after:
        return traits
    description = f"{traits.description}, after {after.traits.description}"
    return replace(traits, simulated=traits.simulated or after.traits.simulated, description=description)


def _check_interface(model: object, interfaces: tuple[type, ...]) -> None:
    """Refuse an object that has none of a section's interfaces. The message says what it lacks for the first one."""
    if not isinstance(model, interfaces):
        first, name = interfaces[0], type(model).__name__
        if issubclass(first, BaseModel):
            raise MorphkitError(f"{name} must be a subclass of {first.__module__}.{first.__name__}")
        members = [member for cls in first.__mro__ for member in vars(cls) if not member.startswith("_")]
        missing = " and no ".join(f"`{member}`" for member in members if not hasattr(model, member))
        raise MorphkitError(f"{name} has no {missing}")


class Study:
    """A study's settings and its components."""

    def __init__(self, params: Params) -> None:
        self.params = params
        self.finder: Finder = params.portrait.landmarks
        self.sections: dict[str, Section[Any]] = {name: Section(self, name) for name in SECTIONS}
        self.datasets: Section[Dataset] = self.sections["datasets"]
        self.methods: Section[PortraitMorpher] = self.sections["methods"]
        self.media: Section[Medium | PaperMedium] = self.sections["media"]
        self.recognizers: Section[Recognizer | Matcher | ReturnedScores] = self.sections["recognizers"]
        self.extractors: Section[Extractor] = self.sections["extractors"]
        self.detectors: Section[Detector] = self.sections["detectors"]
        self.datasets3d: Section[CloudDataset] = self.sections["datasets3d"]
        self.methods3d: Section[CloudMorpher | SubjectMorpher] = self.sections["methods3d"]
        self.depth_recognizers: Section[DepthRecognizer] = self.sections["depth_recognizers"]

    def input_files(self) -> list[Path]:
        return [path for each in self.components() for path in each.input_files]

    @property
    def template_recognizers(self) -> dict[str, Component[Recognizer]]:
        """The recognisers that give templates."""
        return {name: each for name, each in self.sections["recognizers"].items() if each.gives_templates}

    def components(self) -> Iterator[Component[Any]]:
        return chain.from_iterable(section.values() for section in self.sections.values())

    @property
    def dataset_names(self) -> list[str]:
        """The names of the datasets of photos, and then of 3D faces."""
        return [*self.datasets, *self.datasets3d]

    def dataset(self, name: str) -> Component[Dataset]:
        return self.datasets3d[name] if name in self.datasets3d else self.datasets[name]

    def methods_of(self, dataset: str) -> Section[Any]:
        return self.methods3d if dataset in self.datasets3d else self.methods

    def media_of(self, dataset: str) -> list[str]:
        """The media that a dataset's images pass through. A 3D dataset's colour views pass through none."""
        return [] if dataset in self.datasets3d else list(self.media)


def load_study() -> Study:
    """The study in the current folder."""
    return Study(load_params())
