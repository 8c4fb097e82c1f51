"""Train one depth network for a 3D dataset, unless it needs no training or has weights."""

from functools import partial
from typing import Any

import numpy as np

from morphkit.cache import Cache, digest
from morphkit.device import describe_device
from morphkit.files import staged_folder, write_bytes, write_json
from morphkit.fingerprint import code_digest
from morphkit.recognition.depth import Trained
from morphkit.study.params import load_params
from morphkit.study.progress import say, track
from morphkit.study.scans import model_folder
from morphkit.study.scans.training import TrainingSet, training_set

_WEIGHTS = "weights.safetensors"


def _train(model: Trained, data: TrainingSet, seed: int) -> np.ndarray:
    from morphkit.networks.depth import save_network
    from morphkit.networks.depth_training import train_network

    watch = partial(track, description="Training", total=model.steps)
    network, losses = train_network(model.architecture, data.identities, steps=model.steps, seed=seed, watch=watch)
    say(f"Loss: {losses[0]:.2f} at first, {np.mean(losses[-20:]):.2f} at the end")
    return np.frombuffer(save_network(network), np.uint8)


def run(dataset: str, name: str) -> None:
    params = load_params()
    model = params.build("depth_recognizers", name)
    record: dict[str, Any] = {}
    with staged_folder(model_folder(dataset, name)) as folder:
        if isinstance(model, Trained) and model.weights is None:
            data = training_set(params.build("datasets3d", dataset), model.steps, params.seed)
            say(f"{name}: {model.steps:,} steps on {data.description}")
            for sample, reason in data.failures.items():
                say(f"  {sample}: {reason}")
            recipe = code_digest("morphkit.networks.depth_training"), model.architecture, model.steps, params.seed
            cache = Cache.named("trained", *recipe, describe_device())
            weights = cache.fetch(digest(*data.identities), partial(_train, model, data, params.seed))
            write_bytes(folder / _WEIGHTS, weights.tobytes())
            record = {"weights": _WEIGHTS, "steps": model.steps, "data": data.description, "failures": data.failures}
        write_json(folder / "training.json", record)
