"""A study's images under their conditions, with the faces that are found in them."""

from collections.abc import Sequence

import numpy as np

from morphkit.cache import digest
from morphkit.detection.conditions import CONDITIONS
from morphkit.faces.detect import Finder
from morphkit.files import sha256
from morphkit.fingerprint import code_digest
from morphkit.images import decode_image
from morphkit.study.crops import Faces
from morphkit.study.detector_model import Seen
from morphkit.study.detector_trials import Source, Sources
from morphkit.study.embedding import keys_of


class Viewer:
    """Finds each image's face once, however many detectors look at it."""

    def __init__(self, finder: Finder) -> None:
        self.faces, self.conditions = Faces(finder), code_digest("morphkit.detection.conditions")
        self.finder, self.recipe = finder, (finder, code_digest(__name__))

    def _key(self, file_key: str, condition: str) -> str:
        return digest(file_key, condition, self.conditions) if condition else file_key

    def keys(self, jobs: Sequence[Sources]) -> list[str]:
        """For each job, a digest of the pixels that it shows."""
        files = list({source.file for job in jobs for source in job})
        of_file = dict(zip(files, keys_of(files), strict=True))
        return [digest(*(self._key(of_file[file], condition) for file, condition in job)) for job in jobs]

    def see(self, source: Source) -> Seen:
        data = source.file.read_bytes()
        image, file_key = decode_image(data), sha256(data)
        if source.condition:
            rng = np.random.default_rng(int(digest(image[::16, ::16]), 16))  # the same whatever the file's metadata
            image = CONDITIONS[source.condition].apply(image, 1, rng)
        face = self.faces.box(image, key := self._key(file_key, source.condition))
        return Seen(image, face, self.faces.landmarks(image, key))
