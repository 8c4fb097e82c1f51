"""FID beside pytorch-fid. Its Inception has random weights here, which take as long to run as trained ones."""

import shutil
import tempfile
import warnings
from pathlib import Path
from unittest.mock import patch

import numpy as np
import torch
from pytorch_fid import fid_score, inception
from scipy import linalg

import morphkit
from benchmarks.harness import best_of, time_command, time_function
from morphkit.datasets.frll import Frll


def formula(a, b):
    """pytorch-fid's, which calls SciPy with an argument that newer releases have dropped."""
    one, other, shift = np.cov(a, rowvar=False), np.cov(b, rowvar=False), a.mean(0) - b.mean(0)
    with warnings.catch_warnings(action="ignore", category=linalg.LinAlgWarning):  # singular with few images
        return shift @ shift + np.trace(one + other - 2 * linalg.sqrtm(one @ other).real)


def distance(counts, rng):
    a, b = (np.maximum(rng.normal(shift / 10, size=(count, 2048)), 0) for shift, count in enumerate(counts))
    timing = time_function(
        f"`frechet_distance`, {len(a):,} against {len(b):,}", lambda: morphkit.frechet_distance(a, b), repeats=2
    )
    seconds, expected = best_of(lambda: formula(a, b), 1)
    return timing.beside(
        "pytorch-fid's formula", seconds, f"relative difference {abs(timing.result / expected - 1):.0e}"
    )


def random_inception(path):
    torch.manual_seed(0)
    with patch.object(torch.nn.Module, "load_state_dict"), patch.object(inception, "load_state_dict_from_url"):
        network = inception.fid_inception_v3()
    for module in network.modules():
        if isinstance(module, torch.nn.Conv2d):
            torch.nn.init.kaiming_normal_(module.weight)
    torch.save(network.state_dict(), path)
    return path


def folders(count, weights, folder):
    samples = Frll(subjects=count).samples()
    sides = [folder / f"{count}-{role}" for role in ("reference", "probe")]
    for sample in samples:
        (side := sides[sample.role == "probe"]).mkdir(exist_ok=True)
        shutil.copy(sample.path, side)

    def peer():
        with patch.object(inception, "load_state_dict_from_url", return_value=torch.load(weights)):
            model = inception.InceptionV3()
        files = [sorted(side.iterdir()) for side in sides]
        with patch.object(fid_score, "tqdm", iter):
            return formula(*(fid_score.get_activations(each, model, min(count, 50), num_workers=2) for each in files))

    command = "morphkit", "metrics", "fid", *sides, "--weights", weights
    timing = time_command(f"`morphkit metrics fid`, {count} photos against {count}", *command, repeats=1)
    return timing.beside("pytorch-fid, once imported", best_of(peer, 1)[0])


def measure():
    rng = np.random.default_rng(2027)
    for counts in ((204, 1230), (5000, 10_000)):
        yield distance(counts, rng)
    with tempfile.TemporaryDirectory() as name:
        weights = random_inception(Path(name, "inception.pth"))
        for count in (8, 102):
            yield folders(count, weights, Path(name))
