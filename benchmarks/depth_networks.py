"""Led3D trained as the `frll` study trains it, and its EER on heads that it has not seen."""

import os
import tempfile
from pathlib import Path
from unittest.mock import patch

from ruamel.yaml import YAML

from benchmarks.harness import Timing, best_of, shared_folder
from morphkit.datasets.lifted import Lifted
from morphkit.recognition.depth import Geometric
from morphkit.study.scaffold import preset_file
from morphkit.study.scans.training import training_set
from tests.scans.heads import FACE, ict_model
from tests.scans.test_depth import eer, trained, unseen_heads


def measure(steps=None, heads=100):
    steps = steps or YAML(typ="safe").load(preset_file("frll"))["depth_recognizers"]["led3d"]["steps"]
    source, unseen = (
        Lifted(photos={"kind": "frll"}, head_model="ict"),
        unseen_heads(ict_model(shared_folder(), FACE), heads),
    )
    with tempfile.TemporaryDirectory() as folder, patch.dict(os.environ, MORPHKIT_CACHE=folder):
        seconds, (led3d, _) = best_of(
            lambda: trained("led3d", training_set(source, steps, 0).identities, steps, Path(folder, "w.safetensors")), 1
        )
        note = f"EER {eer(led3d, unseen):.2f}% on {heads} unseen heads; geometric {eer(Geometric(), unseen):.2f}%"
    yield Timing(f"Led3D, making its heads and {steps} steps", seconds, note=note)
