"""Files that morphkit does not ship: inside other installed packages, or downloaded and pinned by hash."""

import os
import shutil
import time
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path
from typing import Any, BinaryIO

from morphkit.errors import MorphkitError
from morphkit.files import sha256, staged_file

GITHUB = "https://raw.githubusercontent.com"
_PAUSES_S = (0.5, 1, 2, 4)  # before each new try of a download that makes no progress
_MOST_TRIES = 30
_LONGEST_PAUSE_S = 120
_TIMEOUTS_S = (10, 60)  # to connect, and for the next bytes
_PASSING_STATUSES = {408, 429, 500, 502, 503, 504}
_CHUNK_BYTES = 2**16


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
    commercial: bool | None = None  # whether its terms allow commercial use; None if morphkit cannot tell


def _cause(error: BaseException) -> str:
    """Why a download failed: the server's answer, or else the first error of the chain."""
    while True:
        if (response := getattr(error, "response", None)) is not None:  # requests and httpx both have it
            return f"HTTP {response.status_code}"
        earlier = error.__cause__ or error.__context__
        if earlier is None or (isinstance(error, OSError) and error.strerror):
            text = error.strerror if isinstance(error, OSError) and error.strerror else str(error)
            return text.partition("\n")[0] or type(error).__name__
        error = earlier


def _append_rest(url: str, file: BinaryIO) -> None:
    """Write what the file still lacks. A server that cannot resume sends all of it again."""
    import requests

    headers = {"Accept-Encoding": "identity"} | ({"Range": f"bytes={file.tell()}-"} if file.tell() else {})
    with requests.get(url, headers=headers, stream=True, timeout=_TIMEOUTS_S) as response:
        response.raise_for_status()
        if response.status_code != requests.codes.partial_content:
            file.seek(0)
            file.truncate()
        file.writelines(response.iter_content(_CHUNK_BYTES))


def _asked_pause(response: Any) -> float:
    """The seconds of an answer's Retry-After, which may also be a date; 0 if it has none that can be read."""
    from urllib3.exceptions import InvalidHeader
    from urllib3.util import Retry

    try:
        return Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    except InvalidHeader:
        return 0


def _download(url: str, target: Path) -> None:
    """Fetch a file. After a failure that may be temporary, wait, and resume from the last byte received."""
    import requests

    pauses, furthest = iter(_PAUSES_S), 0
    with target.open("wb") as file:
        for tries in range(1, _MOST_TRIES + 1):
            try:
                return _append_rest(url, file)
            except requests.RequestException as error:
                if file.tell() > furthest:
                    pauses, furthest = iter(_PAUSES_S), file.tell()
                answer, pause = error.response, next(pauses, None)
                lasting = answer is not None and answer.status_code not in _PASSING_STATUSES
                if lasting or pause is None or tries == _MOST_TRIES:
                    raise
                if (asked := 0 if answer is None else _asked_pause(answer)) > _LONGEST_PAUSE_S:
                    raise MorphkitError(
                        f"cannot fetch {url} ({_cause(error)}); try again in {asked / 60:.0f} minutes"
                    ) from None
                time.sleep(max(pause, asked))


@dataclass(frozen=True)
class Download:
    """A file on GitHub or Hugging Face, or at its GitHub path under `MORPHKIT_MIRROR`."""

    path: str  # OWNER/REPO/COMMIT/PATH
    sha256: str
    host: str = GITHUB
    hub: str = ""  # a repository on Hugging Face that serves the file in GitHub's place

    @property
    def local(self) -> Path:
        return downloads_root() / self.path

    @property
    def url(self) -> str:
        mirror = os.environ.get("MORPHKIT_MIRROR")
        if self.hub and not mirror:
            from huggingface_hub import hf_hub_url

            return hf_hub_url(self.hub, self.local.name)
        return f"{(mirror or self.host).rstrip('/')}/{self.path}"

    def fetch(self) -> Path:
        """The local copy, fetched if need be. Its hash is checked on every call."""
        if self.local.is_file() and sha256(self.local).startswith(self.sha256):
            return self.local
        with staged_file(self.local) as partial:
            self._copy_to(partial)
            if not (found := sha256(partial)).startswith(self.sha256):
                raise MorphkitError(
                    f"{self.url}: not the expected file; its SHA-256 hash is {found}, not {self.sha256}"
                )
        return self.local

    def requirement(
        self, what: str, terms: str, instead: Path | None = None, *, commercial: bool | None = None
    ) -> Requirement:
        """The file as `morphkit doctor` lists it. `instead` is a file that the user gave in its place."""
        return Requirement(
            what, (instead or self.local).is_file(), self.url, terms, automatic=not instead, commercial=commercial
        )

    def _copy_to(self, target: Path) -> None:
        try:
            if self.url.startswith(("http://", "https://")):
                _download(self.url, target)
            else:
                shutil.copyfile(self.url.removeprefix("file://"), target)
        except OSError as error:
            raise MorphkitError(
                f"cannot fetch {self.url} ({_cause(error)}); on a closed network, "
                "set MORPHKIT_MIRROR to a folder or URL that has a copy"
            ) from None


@dataclass(frozen=True)
class HubFile:
    """A model on Hugging Face, fetched by its own client, which retries and resumes."""

    repository: str
    sha256: str | None  # None takes the file as the repository has it
    name: str = "model.safetensors"

    @property
    def url(self) -> str:
        return f"https://huggingface.co/{self.repository}"

    def cached(self) -> Path | None:
        from huggingface_hub import try_to_load_from_cache

        found = try_to_load_from_cache(self.repository, self.name)
        return Path(found) if isinstance(found, str) else None

    def requirement(
        self, what: str, terms: str, instead: Path | None = None, *, commercial: bool | None = None
    ) -> Requirement:
        present = instead.is_file() if instead else self.cached() is not None
        return Requirement(what, present, self.url, terms, automatic=not instead, commercial=commercial)

    def fetch(self) -> Path:
        """The local copy, fetched if need be. Its hash is checked on every call."""
        import huggingface_hub

        try:
            path = self.cached() or Path(huggingface_hub.hf_hub_download(self.repository, self.name))
        except Exception as error:  # the client's errors share no base class
            raise MorphkitError(
                f"cannot fetch {self.url} ({_cause(error)}); download {self.name} and set `weights` to it"
            ) from None
        if self.sha256 is not None and (found := sha256(path)) != self.sha256:
            raise MorphkitError(f"{path}: not the expected file; its SHA-256 hash is {found}, not {self.sha256}")
        return path
