"""Keeping each tracked input in step with its pointer, in both directions, without ever deleting a file.

Files that the user adds or changes are saved into a new snapshot. When the pointer changes instead, by `git switch` or
`git pull`, the folder follows it. As in git, changes that no commit holds are carried over.
"""

import os
import shutil
from fnmatch import fnmatch
from pathlib import Path

from morphkit.cache import digest, file_digest
from morphkit.errors import MorphkitError, some
from morphkit.files import read_json, staged_file, write_bytes, write_json
from morphkit.study.git import dvc, git
from morphkit.study.layout import INPUTS, LOCAL, PARAMS, SNAPSHOTS
from morphkit.study.pointers import Pointer, all_pointers, read_pointer
from morphkit.study.restriction import RESTRICTED_REMOTE, is_restricted_study

Listing = dict[str, str]
"""Each file's SHA-256, by its path within the input; "." for an input that is one file."""

SET_ASIDE = LOCAL / "set_aside"
_UNSAVED = ("__pycache__", ".git", ".gitignore", "*.dvc", ".*.partial", ".DS_Store", "._*", "Thumbs.db")


def _is_saved(name: str) -> bool:
    return not any(fnmatch(name, pattern) for pattern in _UNSAVED)


def _listing(path: Path) -> Listing:
    if path.is_file():
        return {".": file_digest(path)}
    files = []
    for root, folders, names in os.walk(path):
        folders[:] = filter(_is_saved, folders)
        if linked := next((folder for folder in (Path(root, name) for name in folders) if folder.is_symlink()), None):
            raise MorphkitError(f"{linked} links to a folder; link its files (cp -rs) or copy it")
        files += [Path(root, name) for name in filter(_is_saved, names)]
    return {file.relative_to(path).as_posix(): file_digest(file) for file in sorted(files)}


def _copy(source: Path, target: Path) -> None:
    with staged_file(target) as partial:
        shutil.copyfile(source, partial)


class _History:
    """The versions of one input that this folder has been in step with, oldest first."""

    def __init__(self, pointer: Pointer) -> None:
        self.pointer, self.file = pointer, LOCAL / "tracked" / f"{digest(pointer.path.as_posix())[:16]}.json"
        self.versions: dict[str, Listing] = read_json(self.file) if self.file.is_file() else {}

    @property
    def is_current(self) -> bool:
        return self.pointer.version == next(reversed(self.versions), None)

    def last_committed(self) -> Listing:
        """The latest version that some commit holds. Older ones are forgotten."""
        for version in reversed(self.versions):
            if git("log", "--branches", "--tags", "--remotes", "-m", "-1", f"-S{version}", "--", self.pointer.file):
                self.versions = {version: self.versions[version]}
                return self.versions[version]
        return {}

    def record(self, listing: Listing) -> None:
        self.versions.pop(self.pointer.version, None)
        self.versions[self.pointer.version] = listing
        write_json(self.file, self.versions)


def _checked_out(pointer: Pointer) -> Listing:
    try:
        dvc("checkout", "--force", "--", pointer.file)
    except MorphkitError:
        raise MorphkitError(f"the files of {pointer.file} are not on this machine; run `dvc pull`") from None
    return _listing(pointer.snapshot)


def _rearrange(pointer: Pointer, present: Listing, wanted: Listing) -> None:
    """Make the input hold `wanted`, with files from the snapshot. What is in the way is set aside."""
    for name, sha256 in present.items():
        if wanted.get(name) != sha256:
            _copy(file := pointer.path / name, SET_ASIDE / sha256[:8] / file.relative_to(INPUTS))
            if name not in wanted:
                file.unlink()
    for name, sha256 in wanted.items():
        if present.get(name) != sha256:
            _copy(pointer.snapshot / name, pointer.path / name)


def _follow(pointer: Pointer, history: _History, present: Listing, *, keep_own: bool) -> Listing:
    """Bring the pointer's changes into the input, and return what it then holds. `keep_own` settles conflicts."""
    theirs, base = _checked_out(pointer), history.last_committed() if present else {}
    advice = f"run `morphkit add {pointer.path}` to keep what is there, or `morphkit restore {pointer.path}` to go back"
    if not (history.versions or keep_own or present == theirs or present.keys().isdisjoint(theirs)):
        raise MorphkitError(f"{pointer.path} is not what {pointer.file} records; {advice}")
    changed = [name for name in sorted({*base, *present}) if present.get(name) != base.get(name)]
    conflicts = [name for name in changed if theirs.get(name) not in (base.get(name), present.get(name))]
    if conflicts and not keep_own:
        names = some(pointer.path / name for name in conflicts)
        raise MorphkitError(f"changed both here and in {pointer.file}: {names}. Rename yours to keep both; or {advice}")
    wanted = {name: sha256 for name, sha256 in theirs.items() if name not in changed}
    wanted |= {name: present[name] for name in changed if name in present}
    _rearrange(pointer, present, wanted)
    history.record(theirs)
    return wanted


def _save(pointer: Pointer, listing: Listing) -> None:
    """Have DVC track a new snapshot. The pointer names its remote first, so that no push can come too early."""
    before = pointer.file.read_bytes() if pointer.file.exists() else None
    pointer.output = {
        "hash": "md5",
        **{key: pointer.output[key] for key in ("remote", "desc") if key in pointer.output},
    }
    pointer.point_at(digest(sorted(listing.items()))[:16])
    try:
        for name in listing:
            _copy(pointer.path / name, pointer.snapshot / name)
        pointer.write()
        dvc("add", "--no-relink", "--", pointer.snapshot)
    except BaseException:
        pointer.file.unlink(missing_ok=True) if before is None else write_bytes(pointer.file, before)
        raise
    saved = read_pointer(pointer.path)
    assert saved is not None
    pointer.output = saved.output


def _take_over(pointer: Pointer) -> None:
    """Turn the pointer of a plain `dvc add` to a snapshot of the same content."""
    for name in _listing(pointer.path):
        # A fresh copy is no hard link into DVC's cache, and `dvc checkout` no longer takes it for its own to remove.
        _copy(pointer.path / name, pointer.path / name)
    pointer.point_at(pointer.version[:16])
    pointer.write()


def _synchronise(pointer: Pointer, *, keep_own: bool = False) -> bool:
    """Returns whether the pointer's file changed."""
    before = dict(pointer.output)
    if pointer.is_plain and pointer.version:
        _take_over(pointer)
    history, present = _History(pointer), _listing(pointer.path)
    if pointer.version and not (present and history.is_current):
        present = _follow(pointer, history, present, keep_own=keep_own)
    if not present:
        raise MorphkitError(f"{pointer.path} holds no files")
    if present != history.versions.get(pointer.version):
        _save(pointer, present)
        history.record(present)
    if pointer.path.is_dir() and not (ignored := pointer.path / ".gitignore").exists():
        write_bytes(ignored, b"*.dvc\n")  # a pointer in here would put a subject's name into git
    return pointer.output != before


def _drop_old_snapshots() -> None:
    """DVC's cache has their content."""
    used = {pointer.snapshot.parts[len(SNAPSHOTS.parts)] for pointer in all_pointers() if not pointer.is_plain}
    for folder in SNAPSHOTS.glob("*"):
        if folder.name not in used:
            shutil.rmtree(folder)


def synchronise_inputs(*, only_plain: bool = False) -> list[Path]:
    """Bring every tracked input in step with its pointer. Returns the pointers' files that changed."""
    changed = [each.file for each in all_pointers() if (each.is_plain or not only_plain) and _synchronise(each)]
    _drop_old_snapshots()
    return changed


def _tracked_part(path: Path) -> Path:
    """The input that holds a path: the tracked folder around it, or else the path itself."""
    path = Path(os.path.relpath(path))
    if not PARAMS.is_file() or INPUTS not in path.parents:
        raise MorphkitError(f"{path}: not under {INPUTS}/ of a study here; copy it there first")
    return next((folder for folder in path.parents[:-2] if read_pointer(folder)), path)


def add_input(path: Path, *, public: bool = False) -> Path:
    """Have DVC track something under inputs/, for the restricted remote unless it is public. Returns its .dvc file."""
    if not path.exists():
        raise MorphkitError(f"{path}: no such file or folder")
    path = _tracked_part(path)
    if public and is_restricted_study():
        raise MorphkitError(f"this study is restricted, so all of its data goes to the remote `{RESTRICTED_REMOTE}`")
    if inner := [pointer.file for pointer in all_pointers() if path in pointer.path.parents]:
        raise MorphkitError(f"parts of {path} are tracked already; add those, or first delete {some(inner)}")
    pointer = read_pointer(path) or Pointer(path, {"path": path.name})
    pointer.output.pop("remote", None)
    pointer.output.update({} if public else {"remote": RESTRICTED_REMOTE})
    _synchronise(pointer, keep_own=True)
    pointer.write()
    _drop_old_snapshots()
    return pointer.file


def restore_input(path: Path) -> list[Path]:
    """Make a tracked input what its pointer records. Returns the files that were in the way, and are now set aside."""
    pointer = read_pointer(_tracked_part(path))
    if pointer is None:
        raise MorphkitError(f"{path} is not tracked, so there is nothing to go back to")
    if pointer.is_plain:
        _take_over(pointer)
    present, recorded = _listing(pointer.path), _checked_out(pointer)
    _rearrange(pointer, present, recorded)
    _History(pointer).record(recorded)
    return [pointer.path / name for name, sha256 in present.items() if recorded.get(name) != sha256]
