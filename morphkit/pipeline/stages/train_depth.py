"""Train one depth recogniser for a 3D dataset, unless it needs no training or has weights."""

import os
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from morphkit.cache import Cache, digest
from morphkit.datasets.clouds import CloudDataset
from morphkit.device import chosen_precision, describe_device
from morphkit.files import staged_folder, write_bytes, write_json
from morphkit.fingerprint import code_digest
from morphkit.recognition.depth import Lda, NetworkRecognizer
from morphkit.study.components import load_study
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


def _network_weights(model: NetworkRecognizer, identities: list[np.ndarray], seed: int) -> bytes:
    # Each step maps its large tensors anew. Torch reads this when it starts, and then faults in huge pages.
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")
    recipe = code_digest("morphkit.networks.depth_training"), model.architecture, model.steps, seed
    cache = Cache.named("trained", *recipe, describe_device(), chosen_precision("auto"))
    return cache.fetch(digest(*identities), partial(_train, model, identities, seed)).tobytes()


def _write_weights(source: CloudDataset, model: NetworkRecognizer | Lda, seed: int, folder: Path) -> dict[str, Any]:
    """Train a recogniser and write its weights. Returns the record of what it was trained on."""
    from morphkit.pipeline.depth_training import network_training_set, training_set

    if isinstance(model, Lda):
        data = training_set(source, model.heads, seed)
    else:
        data = network_training_set(source, model.steps, seed)
    say(f"Training on {data.description}")
    for sample, reason in data.failures.items():
        say(f"  {sample}: {reason}")
    record: dict[str, Any] = {"weights": _WEIGHTS, "data": data.description, "failures": data.failures}
    if isinstance(model, Lda):
        write_bytes(folder / _WEIGHTS, model.train(data.identities))
        return record
    write_bytes(folder / _WEIGHTS, _network_weights(model, data.identities, seed))
    return record | {"steps": model.steps}


def run(dataset: str, name: str) -> None:
    study = load_study()
    source, model = study.datasets3d[dataset].model, study.depth_recognizers[name].model
    with staged_folder(model_folder(dataset, name)) as folder:
        record = {}
        if "depth" in source.scored_on and isinstance(model, NetworkRecognizer | Lda) and model.weights is None:
            record = _write_weights(source, model, study.params.seed, folder)
        write_json(folder / "training.json", record)
