"""The files that make a folder a study. They exist once, at the checkout's root, and a wheel carries a copy."""

from pathlib import Path
from typing import NamedTuple

from morphkit.errors import MorphkitError, suggestion
from morphkit.files import write_bytes
from morphkit.fingerprint import PACKAGE
from morphkit.study.restriction import RESTRICTED_REMOTE

_PRESETS = PACKAGE / "pipeline" / "presets"
_SUPPORT = (".dvc/.gitignore", ".dvcignore", ".gitattributes", ".gitignore", "inputs/README.md")
_CHECKOUT_ONLY = "\n# The source of morphkit"  # from this line on, a file is no part of a study
_DVC_CONFIG = """[core]
    analytics = false
    check_update = false
[cache]
    type = "reflink,copy"
"""


class Switch(NamedTuple):
    """Text in the pipeline files that morphkit changes to suit one study."""

    off: str
    on: str


TO_RESTRICTED = Switch('{remote: "${remote}"', f"{{remote: {RESTRICTED_REMOTE}")
ALWAYS_CHECK = Switch("always_changed: false", "always_changed: true")


def scaffold_root() -> Path:
    packaged = PACKAGE / "pipeline" / "skeleton"
    return packaged if packaged.is_dir() else PACKAGE.parent


def pipeline_files() -> list[Path]:
    """The files that belong to the installed morphkit, relative to a study."""
    root = scaffold_root()
    return [Path("dvc.yaml"), *sorted(path.relative_to(root) for path in root.glob("stages/*/dvc.yaml"))]


def with_switches_off(file: Path) -> bytes:
    """A pipeline file's content as morphkit ships it."""
    content = file.read_bytes()
    for switch in (TO_RESTRICTED, ALWAYS_CHECK):
        content = content.replace(switch.on.encode(), switch.off.encode())
    return content


def set_switch(switch: Switch, *, on: bool) -> None:
    old, new = (text.encode() for text in (switch if on else reversed(switch)))
    for file in pipeline_files():
        if file.is_file() and old in (content := file.read_bytes()):
            write_bytes(file, content.replace(old, new))


def support_files() -> dict[Path, str]:
    """The files that are the user's to change, relative to a study, with their first text."""
    texts = {Path(name): (scaffold_root() / name).read_text(encoding="utf-8") for name in _SUPPORT}
    return {Path(".dvc/config"): _DVC_CONFIG} | {
        file: text.partition(_CHECKOUT_ONLY)[0] for file, text in texts.items()
    }


def preset_file(study: str) -> Path:
    presets = {
        "starter": scaffold_root() / "params.yaml",
        **{path.stem: path for path in _PRESETS.glob("*.yaml")},
    }
    if study not in presets:
        raise MorphkitError(f"unknown study '{study}'; {suggestion(study, presets)}")
    return presets[study]
