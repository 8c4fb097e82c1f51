"""Keeping each tracked input in step with its pointer, in both directions, without ever deleting a file.

Files that the user adds or changes are saved into a new snapshot. When the pointer changes instead, by `git switch` or
`git pull`, the folder follows it. As in git, changes that no commit holds are carried over.
"""

import os
import shutil
import stat
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from morphkit.cache import digest, file_digest
from morphkit.errors import MorphkitError, first_few
from morphkit.files import check_names, read_json, staged_file, write_bytes, write_json
from morphkit.pipeline.pointers import Pointer, all_pointers, read_pointer
from morphkit.study.git import dvc, git
from morphkit.study.layout import INPUTS, LOCAL, PARAMS, SNAPSHOTS
from morphkit.study.progress import say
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
    check_names(files)
    return {file.relative_to(path).as_posix(): file_digest(file) for file in sorted(files)}


def _copy(source: Path, target: Path) -> None:
    with staged_file(target) as partial:
        shutil.copyfile(source, partial)
        with partial.open("rb") as file:  # DVC keeps no permissions within a folder
            if os.access(target, os.X_OK) or file.read(4).startswith((b"#!", b"\x7fELF")):
                partial.chmod(partial.stat().st_mode | stat.S_IXUSR)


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
        remote = f"the remote `{pointer.output['remote']}`" if "remote" in pointer.output else "the default remote"
        raise MorphkitError(
            f"the files of {pointer.file} are not on this machine; `dvc pull` gets them if you have access to {remote}"
        ) from None
    return _listing(pointer.snapshot)


def _set_aside(pointer: Pointer, files: Listing) -> None:
    for name, sha256 in files.items():
        _copy(pointer.path / name, SET_ASIDE / sha256[:8] / (pointer.path / name).relative_to(INPUTS))
    if files:
        say(f"Set aside under {SET_ASIDE}: {first_few(pointer.path / name for name in files)}")


def _rearrange(pointer: Pointer, present: Listing, wanted: Listing) -> None:
    """Make the input hold `wanted`, with files from the snapshot. What is in the way is set aside."""
    _set_aside(pointer, {name: sha256 for name, sha256 in present.items() if wanted.get(name) != sha256})
    for name in present.keys() - wanted.keys():
        (pointer.path / name).unlink()
        for folder in Path(name).parents[:-1]:
            with suppress(OSError):  # unless it is empty
                (pointer.path / folder).rmdir()
    for name, sha256 in wanted.items():
        if present.get(name) != sha256:
            _copy(pointer.snapshot / name, pointer.path / name)


def _follow(pointer: Pointer, history: _History, present: Listing, base: Listing, *, keep_own: bool) -> Listing:
    """Bring the pointer's changes since `base` into the input, and return what it holds. `keep_own` wins conflicts."""
    theirs = _checked_out(pointer)
    advice = f"run `morphkit add {pointer.path}` to keep what is there, or `morphkit restore {pointer.path}` to go back"
    if not (history.versions or keep_own or present == theirs or present.keys().isdisjoint(theirs)):
        raise MorphkitError(f"{pointer.path} is not what {pointer.file} records; {advice}")
    changed = [name for name in sorted({*base, *present}) if present.get(name) != base.get(name)]
    conflicts = [name for name in changed if theirs.get(name) not in (base.get(name), present.get(name))]
    if conflicts and not keep_own:
        names = first_few(pointer.path / name for name in conflicts)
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
    """Bring one input and its pointer in step. Returns whether the pointer changed."""
    before = dict(pointer.output)
    if pointer.is_plain and pointer.version:
        _take_over(pointer)
    history, present = _History(pointer), _listing(pointer.path)
    if pointer.version and not (present and history.is_current):
        present = _follow(pointer, history, present, history.last_committed() if present else {}, keep_own=keep_own)
    if not present:
        raise MorphkitError(f"{pointer.path} holds no files")
    if present != history.versions.get(pointer.version):
        _save(pointer, present)
        history.record(present)
    if pointer.path.is_dir() and not (ignored := pointer.path / ".gitignore").exists():
        write_bytes(ignored, b"*\n")  # a pointer in here would put a subject's name into git
    return pointer.output != before


def _merge(path: Path) -> None:
    """Resolve git's conflict in an input's pointer, so that the input has the changes of both sides."""

    def side(stage: int) -> Pointer | None:
        write_bytes(file, git("show", f":{stage}:{file.as_posix()}").encode())
        return read_pointer(path)

    conflict = (file := path.with_name(f"{path.name}.dvc")).read_bytes()
    try:
        base = _checked_out(ancestor) if (ancestor := side(1)) and not ancestor.is_plain else {}
        if ours := side(2):
            _synchronise(ours)
        if theirs := side(3):
            if theirs.is_plain:
                _take_over(theirs)
            _follow(theirs, _History(theirs), _listing(path), base, keep_own=False)
    except BaseException:
        write_bytes(file, conflict)
        raise
    say(f"Merged both sides of {path}; now: git add {file}")


def _merge_conflicts() -> None:
    for name in git("diff", "--name-only", "-z", "--diff-filter=U", "--", f"{INPUTS}/*.dvc").split("\0")[:-1]:
        if b"\n=======" in Path(name).read_bytes():
            _merge(Path(name).with_suffix(""))


def set_aside_unsaved() -> list[Path]:
    """Keep a copy of each unsaved file in a folder that DVC tracks directly, as an old commit's pointer has it do."""
    exposed = [pointer for pointer in all_pointers() if pointer.is_plain and pointer.path.is_dir()]
    for pointer in exposed:
        saved = {sha256 for listing in _History(pointer).versions.values() for sha256 in listing.values()}
        _set_aside(pointer, {name: sha256 for name, sha256 in _listing(pointer.path).items() if sha256 not in saved})
    return [pointer.path for pointer in exposed]


def _drop_old_snapshots() -> None:
    """Delete the snapshots that no pointer names. DVC's cache still has their content."""
    used = {pointer.snapshot.parts[len(SNAPSHOTS.parts)] for pointer in all_pointers() if not pointer.is_plain}
    for folder in SNAPSHOTS.glob("*"):
        if folder.name not in used:
            shutil.rmtree(folder)


def synchronise_inputs(*, only_plain: bool = False) -> list[Path]:
    """Bring every tracked input in step with its pointer. Returns the pointers' files that changed."""
    _merge_conflicts()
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
    _merge_conflicts()
    path = _tracked_part(path)
    if public and is_restricted_study():
        raise MorphkitError(f"this study is restricted, so all of its data goes to the remote `{RESTRICTED_REMOTE}`")
    if inner := [pointer.file for pointer in all_pointers() if path in pointer.path.parents]:
        raise MorphkitError(f"parts of {path} are tracked already; add those, or first delete {first_few(inner)}")
    pointer = read_pointer(path) or Pointer(path, {"path": path.name})
    pointer.output["remote"] = RESTRICTED_REMOTE
    if public:
        del pointer.output["remote"]
    _synchronise(pointer, keep_own=True)
    pointer.write()
    _drop_old_snapshots()
    return pointer.file


def restore_input(path: Path) -> None:
    """Make a tracked input what its pointer records. Files that are in the way are set aside."""
    pointer = read_pointer(_tracked_part(path))
    if pointer is None:
        raise MorphkitError(f"{path} is not tracked, so there is nothing to go back to")
    if pointer.is_plain:
        _take_over(pointer)
    present, recorded = _listing(pointer.path), _checked_out(pointer)
    _rearrange(pointer, present, recorded)
    _History(pointer).record(recorded)
