"""Checked settings, and the `kind:` that chooses a built-in class or a user's `module:Class`."""

import inspect
from collections.abc import Mapping
from importlib import import_module
from typing import Any

from pydantic import BaseModel, ConfigDict, ValidationError, model_validator

from morphkit.errors import MorphkitError, first_few, suggestion

Kinds = Mapping[str, str]
"""A kind's name, and the `module:Class` that it stands for."""


class Settings(BaseModel):
    """Frozen options. An unknown key is an error."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True, allow_inf_nan=False)

    @model_validator(mode="before")
    @classmethod
    def _name_unknown_keys(cls, values: Any) -> Any:
        for key in values if isinstance(values, dict) else ():
            if key not in cls.model_fields:
                advice = suggestion(str(key), cls.model_fields) if cls.model_fields else "it takes no settings"
                raise ValueError(f"unknown key '{key}'; {advice}")
        return values


def explain(error: ValidationError) -> str:
    """One line that names each bad setting."""
    problems = []
    for problem in error.errors():
        where = ".".join(str(part) for part in problem["loc"])
        text = problem["msg"].removeprefix("Value error, ")
        problems.append(f"{where}: {text}" if where else text)
    return first_few(problems)


def find_class(kinds: Kinds, kind: str) -> type:
    module, _, name = kinds.get(kind, kind).partition(":")
    if not (module and name):
        raise MorphkitError(f"unknown kind '{kind}'; {suggestion(kind, kinds)}")
    try:
        return getattr(import_module(module), name)
    except (ImportError, AttributeError, SyntaxError) as error:
        raise MorphkitError(f"cannot load '{kind}': {error}") from None


def takes_setting(cls: type, key: str) -> bool:
    """Whether a class names a setting among its own."""
    if issubclass(cls, BaseModel):
        return key in cls.model_fields
    return key in inspect.signature(cls).parameters


def build(kinds: Kinds, kind: str, options: Mapping[str, Any]) -> Any:
    """An instance of a kind. Constructors only check and keep their options; weights load on first use."""
    cls = find_class(kinds, kind)
    if issubclass(cls, BaseModel):
        try:
            return cls.model_validate(dict(options))
        except ValidationError as error:
            raise MorphkitError(explain(error)) from None
    try:
        inspect.signature(cls).bind(**options)
    except TypeError as error:
        raise MorphkitError(f"{kind}: {error}") from None
    return cls(**options)


def options_of(instance: object) -> dict[str, Any]:
    """A built-in kind's options with the defaults filled in; empty for a plain class."""
    return instance.model_dump(mode="json") if isinstance(instance, BaseModel) else {}
