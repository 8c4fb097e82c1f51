"""The network that is trained end to end, on random views of morphs and of their bona fides."""

from collections import deque
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydantic import Field

from morphkit.detection import DrawPair, Fitted, NetworkState, Progress
from morphkit.detection.augmentation import random_view
from morphkit.detection.backbone import ModelName, TimmModel
from morphkit.detection.conditions import CONDITIONS
from morphkit.detection.familiarity import Familiarity
from morphkit.detection.framing import REGIONS, crop
from morphkit.detection.training import Classifier
from morphkit.device import Precision, chosen_precision

Batch = tuple[NDArray[np.uint8], NDArray[np.bool_]]

_FACE_PX = REGIONS["inner_face"][2]
# Training sees parts of a face. They cost less, and make it harder to learn whose face it is.
_PATCH_PX = 144
_BATCHES_AHEAD = 4
_FAMILIAR_FACES = 240


def _batch(draw: DrawPair, count: int, seed: tuple[int, ...]) -> Batch:
    """Views of bona fides and of their morphs, in turn.

    A pair gets the very same view, so that only the blend tells the two apart. The network then learns far sooner.
    """
    rng, views = np.random.default_rng(seed), []
    for view in rng.integers(2**63, size=count // 2):
        views += [random_view(face, _PATCH_PX, np.random.default_rng(view)) for face in draw(rng)]
    return np.stack(views), np.arange(count) % 2 == 1


def _usual_faces(draw: DrawPair, count: int, seed: int) -> NDArray[np.uint8]:
    """Whole faces as the dataset's camera took them, every second pair under a condition."""
    rng, faces, conditions = np.random.default_rng(seed), [], list(CONDITIONS.values())
    for at in range(count):
        face = draw(rng)[at % 2]
        face = conditions[at % len(conditions)].apply(face, 1, rng) if at % 4 > 1 else face
        margin = (len(face) - _FACE_PX) // 2
        faces.append(face[margin:-margin, margin:-margin])
    return np.stack(faces)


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
        return self.of_faces(crop(portraits, "inner_face"))


class Finetuned(TimmModel):
    model: ModelName = "resnet18.tv_in1k"
    stages: int = Field(4, ge=1, le=24)
    steps: int = Field(800, ge=1)
    batch: int = Field(16, ge=2, le=4096, multiple_of=2)
    learning_rate: float = Field(5e-4, gt=0, lt=1)
    folds: int = Field(1, ge=1)  # how many of the study's folds are trained
    precision: Precision = "auto"  # of training; scores are always float32

    @property
    def images_per_class(self) -> int:
        return self.steps * self.batch // 2

    def _batches(self, draw: DrawPair, seed: int) -> Iterator[Batch]:
        """Each step's batch, made in threads while the network trains on the earlier ones."""
        pending: deque[Future[Batch]] = deque()
        with ThreadPoolExecutor(_BATCHES_AHEAD) as pool:
            for step in range(self.steps):
                pending.append(pool.submit(_batch, draw, self.batch, (seed, step)))
                if len(pending) > _BATCHES_AHEAD:
                    yield pending.popleft().result()
            yield from (each.result() for each in pending)

    def fit(self, draw: DrawPair, seed: int, progress: Progress) -> Fitted:
        from morphkit.networks.finetuning import finetune, state_of, untrained

        network = untrained(self.model, self.weight_files()[0], self.stages)
        bfloat16 = chosen_precision(self.precision) == "bfloat16"
        batches = progress(self._batches(draw, seed), self.steps)
        head = finetune(network, batches, steps=self.steps, rate=self.learning_rate, bfloat16=bfloat16)
        state = state_of(network)
        faces = _usual_faces(draw, min(_FAMILIAR_FACES, self.steps * self.batch), seed)
        return Fitted(Classifier(*head), Familiarity.of(self.restored(state).of_faces(faces)), state)

    def restored(self, state: NetworkState) -> TunedNetwork:
        return TunedNetwork(self.model, self.stages, state)
