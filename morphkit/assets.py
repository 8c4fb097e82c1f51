"""Files that morphkit does not ship: inside other installed packages, or downloaded and pinned by hash."""

import os
import shutil
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

from morphkit.errors import MorphkitError
from morphkit.files import sha256, staged_file

GITHUB = "https://raw.githubusercontent.com"


def packaged_file(package: str, relative: str) -> Path:
    """A file inside an installed package, found without importing the package."""
    spec = find_spec(package)
    if spec is None or not spec.submodule_search_locations:
        raise MorphkitError(f"the package {package} is not installed; reinstall morphkit")
    return Path(spec.submodule_search_locations[0]) / relative


def dlib_model(name: str) -> Path:
    return packaged_file("face_recognition_models", f"models/{name}.dat")


def downloads_root() -> Path:
    """The folder of downloads. They are public files, so all of a user's studies share them."""
    return Path(os.environ.get("MORPHKIT_DOWNLOADS") or Path.home() / ".cache" / "morphkit")


@dataclass(frozen=True)
class Requirement:
    """A file or folder that a study needs, as `morphkit doctor` lists it."""

    what: str
    present: bool
    source: str
    terms: str
    automatic: bool = False


@dataclass(frozen=True)
class Download:
    """A file on GitHub, or at the same path under `MORPHKIT_MIRROR`."""

    path: str  # OWNER/REPO/COMMIT/PATH
    sha256: str
    host: str = GITHUB

    @property
    def local(self) -> Path:
        return downloads_root() / self.path

    @property
    def url(self) -> str:
        return f"{(os.environ.get('MORPHKIT_MIRROR') or self.host).rstrip('/')}/{self.path}"

    def fetch(self) -> Path:
        """The local copy, fetched if need be. Its hash is checked on every call."""
        if self.local.is_file() and sha256(self.local).startswith(self.sha256):
            return self.local
        with staged_file(self.local) as partial:
            self._copy_to(partial)
            if not (found := sha256(partial)).startswith(self.sha256):
                raise MorphkitError(f"{self.url}: refused, its SHA-256 hash is {found}, not {self.sha256}")
        return self.local

    def requirement(self, what: str, terms: str, instead: Path | None = None) -> Requirement:
        """The file as `morphkit doctor` lists it. `instead` is a file that the user gave in its place."""
        return Requirement(what, (instead or self.local).is_file(), self.url, terms, automatic=not instead)

    def _copy_to(self, target: Path) -> None:
        try:
            if self.url.startswith(("http://", "https://")):
                from pooch import HTTPDownloader

                HTTPDownloader(timeout=60)(self.url, str(target), None)
            else:
                shutil.copyfile(self.url.removeprefix("file://"), target)
        except OSError as error:
            response = getattr(error, "response", None)
            cause = f"HTTP {response.status_code}" if response is not None else error.strerror or "no connection"
            raise MorphkitError(
                f"cannot fetch {self.url} ({cause}); on a closed network, set MORPHKIT_MIRROR to a copy"
            ) from None


@dataclass(frozen=True)
class HubFile:
    """A model on Hugging Face, fetched by its own client."""

    repository: str
    sha256: str
    name: str = "model.safetensors"

    @property
    def url(self) -> str:
        return f"https://huggingface.co/{self.repository}"

    def cached(self) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        found = try_to_load_from_cache(self.repository, self.name)
        return Path(found) if isinstance(found, str) else None

    def requirement(self, what: str, terms: str, instead: Path | None = None) -> Requirement:
        present = instead.is_file() if instead else self.cached() is not None
        return Requirement(what, present, self.url, terms, automatic=not instead)

    def fetch(self) -> Path:
        """The local copy, fetched if need be. Its hash is checked on every call."""
        import huggingface_hub

        try:
            path = self.cached() or Path(huggingface_hub.hf_hub_download(self.repository, self.name))
        except Exception as error:  # the client's errors share no base class
            raise MorphkitError(
                f"cannot fetch {self.url} ({type(error).__name__}); download {self.name} and set `weights` to it"
            ) from None
        if (found := sha256(path)) != self.sha256:
            raise MorphkitError(f"{path}: refused, its SHA-256 hash is {found}, not {self.sha256}")
        return path
