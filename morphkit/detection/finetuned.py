"""The network that is trained end to end, on random views of morphs and warps that are made as it goes."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from morphkit.detection import DrawFace, Fitted, NetworkState, Progress
from morphkit.detection.augmentation import random_view
from morphkit.detection.backbone import TimmModel
from morphkit.detection.conditions import CONDITIONS
from morphkit.detection.familiarity import Familiarity
from morphkit.detection.framing import REGIONS, crop
from morphkit.detection.training import Classifier
from morphkit.resizing import resized

Batch = tuple[NDArray[np.uint8], NDArray[np.bool_]]

_FACE_PX = REGIONS["inner_face"][2]
# Training sees parts of a face. They cost less, and make it harder to learn whose face it is.
_PATCH_PX = 146
_SCALE = 0.77  # of the pixels that the network gets
_BATCHES_AHEAD = 4
_FAMILIAR_FACES = 240


def _scaled(images: Any) -> NDArray[np.uint8]:
    side = round(len(images[0]) * _SCALE)
    return np.stack([resized(image, (side, side)) for image in images])


def _batch(draw: DrawFace, count: int, seed: tuple[int, ...]) -> Batch:
    """Views of as many morphs as bona fides."""
    rng, is_morph = np.random.default_rng(seed), np.arange(count) % 2 == 1
    return _scaled([random_view(draw(each, rng), _PATCH_PX, rng) for each in is_morph.tolist()]), is_morph


def _usual_faces(plain: DrawFace, count: int, seed: int) -> NDArray[np.uint8]:
    """Whole faces of the dataset's own camera, every second pair under a condition.

    Only these count as familiar: having trained on imitations of other cameras does not make it right on real ones.
    """
    rng, faces, conditions = np.random.default_rng(seed), [], list(CONDITIONS.values())
    for at in range(count):
        face = plain(at % 2 == 1, rng)
        face = conditions[at % len(conditions)].apply(face, 1, rng) if at % 4 > 1 else face
        margin = (len(face) - _FACE_PX) // 2
        faces.append(face[margin:-margin, margin:-margin])
    return _scaled(faces)


@dataclass(frozen=True)
class TunedNetwork:
    """A trained network, whose features a linear classifier turns into a score."""

    model: str
    stages: int
    state: NetworkState

    @cached_property
    def network(self) -> Any:
        from morphkit.networks.batches import ready
        from morphkit.networks.finetuning import restored

        return ready(restored(self.model, self.stages, self.state))

    def of_faces(self, faces: NDArray[np.uint8]) -> NDArray[np.float32]:
        from morphkit.networks.batches import run_batched

        return run_batched(self.network, faces, cpu_batch=4)

    def features(self, portraits: NDArray[np.uint8]) -> NDArray[np.float32]:
        return self.of_faces(_scaled(crop(portraits, "inner_face")))


class Finetuned(TimmModel):
    stages: int = Field(4, ge=1, le=24)
    steps: int = Field(500, ge=1)
    batch: int = Field(24, ge=2, le=4096, multiple_of=2)
    learning_rate: float = Field(1e-3, gt=0, lt=1)
    folds: int = Field(1, ge=1)  # how many of the study's folds are trained
    precision: Literal["auto", "float32", "bfloat16"] = "auto"  # of training; scores are always float32

    @property
    def images_per_class(self) -> int:
        return self.steps * self.batch // 2

    def _batches(self, draw: DrawFace, seed: int) -> Iterator[Batch]:
        """Each step's batch, made in threads while the network trains on the earlier ones."""
        pending: deque[Future[Batch]] = deque()
        with ThreadPoolExecutor(_BATCHES_AHEAD) as pool:
            for step in range(self.steps):
                pending.append(pool.submit(_batch, draw, self.batch, (seed, step)))
                if len(pending) > _BATCHES_AHEAD:
                    yield pending.popleft().result()
            yield from (each.result() for each in pending)

    def fit(self, draw: DrawFace, plain: DrawFace, seed: int, progress: Progress) -> Fitted:
        from morphkit.networks.finetuning import finetune, has_fast_bfloat16, state_of, untrained

        network = untrained(self.model, self.weight_files()[0], self.stages)
        bfloat16 = has_fast_bfloat16() if self.precision == "auto" else self.precision == "bfloat16"
        batches = progress(self._batches(draw, seed), self.steps)
        head = finetune(network, batches, steps=self.steps, rate=self.learning_rate, bfloat16=bfloat16)
        state = state_of(network)
        faces = _usual_faces(plain, min(_FAMILIAR_FACES, self.steps * self.batch), seed)
        return Fitted(Classifier(*head), Familiarity.of(self.restored(state).of_faces(faces)), state)

    def restored(self, state: NetworkState) -> TunedNetwork:
        return TunedNetwork(self.model, self.stages, state)
