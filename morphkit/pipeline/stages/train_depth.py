"""Train one depth network for a 3D dataset, unless it needs no training or has weights."""

import os
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from morphkit.cache import Cache, digest
from morphkit.device import describe_device
from morphkit.files import staged_folder, write_bytes, write_json
from morphkit.fingerprint import code_digest
from morphkit.recognition.depth import NetworkRecognizer
from morphkit.study.components import Study, load_study
from morphkit.study.layout import model_folder
from morphkit.study.progress import say, track

_WEIGHTS = "weights.safetensors"


def _train(model: NetworkRecognizer, identities: list[np.ndarray], seed: int) -> np.ndarray:
    from morphkit.networks.depth import save_network
    from morphkit.networks.depth_training import train_network

    watch = partial(track, description="Training", total=model.steps)
    network, losses = train_network(model.architecture, identities, steps=model.steps, seed=seed, watch=watch)
    say(f"Loss: {losses[0]:.2f} at first, {np.mean(losses[-20:]):.2f} at the end")
    return np.frombuffer(save_network(network), np.uint8)


def _write_weights(study: Study, dataset: str, name: str, model: NetworkRecognizer, folder: Path) -> dict[str, Any]:
    """Train a network and write its weights. Returns the record of what it was trained on."""
    from morphkit.pipeline.depth_training import training_set

    # Each step maps its large tensors anew. Torch reads this when it starts, and then faults in huge pages.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    data = training_set(study.datasets3d[dataset].model, model.steps, study.params.seed)
    say(f"{name}: {model.steps:,} steps on {data.description}")
    for sample, reason in data.failures.items():
        say(f"  {sample}: {reason}")
    recipe = code_digest("morphkit.networks.depth_training"), model.architecture, model.steps, study.params.seed
    cache = Cache.named("trained", *recipe, describe_device())
    weights = cache.fetch(digest(*data.identities), partial(_train, model, data.identities, study.params.seed))
    write_bytes(folder / _WEIGHTS, weights.tobytes())
    return {"weights": _WEIGHTS, "steps": model.steps, "data": data.description, "failures": data.failures}


def run(dataset: str, name: str) -> None:
    study = load_study()
    model = study.depth_recognizers[name].model
    with staged_folder(model_folder(dataset, name)) as folder:
        record = {}
        if isinstance(model, NetworkRecognizer) and model.weights is None:
            record = _write_weights(study, dataset, name, model, folder)
        write_json(folder / "training.json", record)
