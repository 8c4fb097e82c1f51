"""A study's DVC configuration, kept so that no push can reach the wrong remote.

DVC reads .dvc/config from each commit that it pushes, and .dvc/config.local, which takes precedence, from the folder.
So what must hold for old commits too goes into the local file.
"""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from configobj import ConfigObj, ConfigObjError

from morphkit.errors import MorphkitError
from morphkit.files import read_json, write_bytes, write_json
from morphkit.study.git import git
from morphkit.study.layout import PARAMS
from morphkit.study.restriction import RESTRICTED_REMOTE

CONFIG = Path(".dvc/config")
_LOCAL_CONFIG = Path(".dvc/config.local")
_PINS = Path(".dvc/pinned.json")  # the URLs that morphkit, and not the user, put into the local file

# Nothing can be written under /dev/null, so a push to these fails, and DVC prints the path.
_UNDEFINED = f"/dev/null/first run: dvc remote modify {RESTRICTED_REMOTE} url URL"
_BARRED = f"/dev/null/this study goes only to the remote {RESTRICTED_REMOTE}"


def _parse(text: str, name: Path) -> ConfigObj:
    try:
        return ConfigObj(text.splitlines(), interpolation=False, indent_type="    ")
    except ConfigObjError as error:
        raise MorphkitError(f"{name}: {error}") from None


def _text(config: ConfigObj) -> str:
    return "".join(f"{line}\n" for line in config.write())


@contextmanager
def _edited(path: Path) -> Iterator[ConfigObj]:
    config = _parse(path.read_text(encoding="utf-8") if path.is_file() else "", path)
    before = config.dict()
    yield config
    if config.dict() != before:
        write_bytes(path, _text(config).encode())


def _section(remote: str) -> str:
    return f'remote "{remote}"'


def _urls(config: ConfigObj) -> dict[str, str]:
    found = ((re.fullmatch(r'remote "(.*)"', section), config[section]) for section in config.sections)
    return {match[1]: options["url"] for match, options in found if match and "url" in options}


def _is_relative(url: str) -> bool:
    return not (re.match(r"\w+://", url) or Path(url).expanduser().is_absolute())


def _set(config: ConfigObj, section: str, option: str, value: str) -> None:
    config.setdefault(section, {})[option] = value


def _make_safe(config: ConfigObj, *, restricted: bool) -> None:
    folder = Path(os.environ.get("DVC_ROOT", "."), ".dvc")  # a queued experiment runs in a copy of the study
    for name, url in _urls(config).items():
        if _is_relative(url):  # in a commit, DVC would resolve it against the root of the filesystem
            config[_section(name)]["url"] = os.path.normpath((folder / url).absolute())
    if re.search("hardlink|symlink", str(config.get("cache", {}).get("type"))):
        config["cache"]["type"] = "reflink,copy"  # writing to a linked file would change its committed version
    if restricted:
        _set(config, "core", "remote", RESTRICTED_REMOTE)


def safe_config(text: str, *, restricted: bool) -> str:
    """The text of a .dvc/config, with absolute remotes, no linked files, and the restricted remote as the default."""
    config = _parse(text, CONFIG)
    before = config.dict()
    _make_safe(config, restricted=restricted)
    return text if config.dict() == before else _text(config)


def remotes_once_named() -> set[str]:
    """Every remote that a commit's params.yaml has named for the outputs."""
    changes = git("log", "--all", "--patch", "--format=", "--", PARAMS)
    return {name.lower() for name in re.findall(r"""^\+remote:[ \t]*["']?([\w.-]+)""", changes, re.M)}


def _pin(local: ConfigObj, urls: dict[str, str], names: set[str]) -> None:
    """Give old commits today's URL of each named remote. A URL that the user set locally stays."""
    pinned: dict[str, str] = read_json(_PINS) if _PINS.is_file() else {}
    for name, url in _urls(local).items():
        if pinned.get(name) == url and name not in urls:
            del local[_section(name)]
    present = _urls(local)
    wanted = {name: urls[name] for name in sorted(names | pinned.keys()) if name in urls}
    pins = {name: url for name, url in wanted.items() if present.get(name) in (None, pinned.get(name))}
    for name, url in pins.items():
        _set(local, _section(name), "url", url)
    if pins != pinned:
        write_json(_PINS, pins)


def settle_remotes(*, restricted: bool, needs_restricted_remote: bool) -> list[str]:
    """Make both configuration files safe. Returns a sentence for each change to what the user had set."""
    notices = []
    with _edited(CONFIG) as config, _edited(_LOCAL_CONFIG) as local:
        relative = {name for name, url in _urls(config).items() if _is_relative(url)}
        if restricted and (default := config.get("core", {}).get("remote")) not in (None, RESTRICTED_REMOTE):
            notices.append(
                f"This study is restricted, so its default remote is `{RESTRICTED_REMOTE}`, not `{default}`."
            )
        _make_safe(config, restricted=restricted)
        urls = _urls(config)
        notices += [
            f"The remote `{name}` had a relative path, which DVC misreads in commits. It is now {urls[name]}."
            for name in sorted(relative)
        ]
        if needs_restricted_remote and RESTRICTED_REMOTE not in urls:
            _set(config, _section(RESTRICTED_REMOTE), "url", _UNDEFINED)  # most DVC commands fail without one
        defined = {name: url for name, url in urls.items() if url != _UNDEFINED}
        _pin(local, defined, {RESTRICTED_REMOTE, *relative})
        if restricted and local.get("core", {}).get("remote") != RESTRICTED_REMOTE:
            _set(local, "core", "remote", RESTRICTED_REMOTE)
            _set(local, "cache", "type", "reflink,copy")
            for name in sorted(remotes_once_named() - {RESTRICTED_REMOTE}):
                local[_section(name)] = {"url": _BARRED}
                notices.append(
                    f"An old commit would push this study's outputs to the remote `{name}`, "
                    f"so that remote is now blocked in {_LOCAL_CONFIG}."
                )
    return notices
