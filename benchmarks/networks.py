"""The papers' networks at full size, against plain float32 eager execution of the same networks.

The weights are filled by rule, which takes as long to run as trained ones. It uses a GPU if there is one.
"""

import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import torch

from benchmarks.harness import Timing, best_of, time_function
from morphkit import load_recognizer
from morphkit.device import default_device, describe_device, exact_float32
from morphkit.morph2d.dim import DimMorpher
from morphkit.morph2d.stylegan2 import StyleGan2Morpher
from morphkit.networks.diffae import DiffAE, load_diffae
from morphkit.networks.iresnet import DEPTHS, Family, IResNet, load_iresnet
from morphkit.networks.stylegan2 import Generator
from tests.networks.containers import filled_vgg16, save_diffae
from tests.networks.fill import fill, image, shapes_of

SUBJECTS, MORPHS = 102, 1230  # FRLL


def on_cuda():
    return default_device().type == "cuda"


def fast_precision():
    return "float16" if on_cuda() else "bfloat16"


def plain():
    return "plain float32" + (" (PyTorch's default, TF32 convolutions)" if on_cuda() else "")


def repeats():
    return 3 if on_cuda() else 1


def peer_seconds(work, items):
    """Warm, for each of the items; and the result."""
    work()
    seconds, result = best_of(work, repeats())
    return seconds / items, result


def recognizers(folder):
    weights = folder / "backbone.pth"
    torch.save(fill(shapes_of(lambda: IResNet(Family(), DEPTHS[100], (64, 128, 256, 512), 512))), weights)
    crops = np.stack([image(f"face{at}", 112) for at in range(1024 if on_cuda() else 32)])
    network = load_iresnet("arcface", weights, "").to(default_device())

    @torch.inference_mode()
    def eager():
        # Channels first in memory, as the official code has it.
        batches = torch.from_numpy(crops).permute(0, 3, 1, 2).contiguous().split(128 if on_cuda() else 8)
        return torch.cat([network(batch.to(default_device()).permute(0, 2, 3, 1)) for batch in batches]).cpu()

    peer, exact = peer_seconds(eager, len(crops))
    for precision in ("float32", fast_precision()):
        embed = load_recognizer("arcface", weights, precision=precision).embed
        what = f"IResNet-100 in {precision}, per crop"
        timing = time_function(what, partial(embed, crops), repeats=repeats(), items=len(crops))
        cosine = torch.cosine_similarity(exact, torch.tensor(timing.result)).min()
        note = f"cold is all {len(crops)} crops; least cosine to plain float32 {cosine:.5f}; {describe_device()}"
        yield timing.beside(plain(), peer, note)


def count_calls(folder):
    """Through the real code, with a small network: each face's and each morph's calls, scaled to FRLL."""
    state = fill({f"ema_model.{key}": size for key, size in shapes_of(lambda: DiffAE(16, [32], [32], 8)).items()})
    morpher, calls = DimMorpher(weights=save_diffae(folder / "small.ckpt", state), precision="float32"), []
    for module in (morpher.network, morpher.network.encoder):
        module.register_forward_hook(lambda _module, inputs, _output: calls.append(len(inputs[0])))
    [latent] = morpher.invert([image("face0", 16)])
    per_face = sum(calls)
    list(morpher.generate([(latent, latent)]))
    return SUBJECTS * per_face + MORPHS * (sum(calls) - per_face)


@torch.inference_mode()
def denoise(network, x, z):
    x, z = (torch.from_numpy(each).to(default_device()) for each in (x, z))
    return network(x, x.new_full((1,), 500), z).cpu().numpy()


def denoise_as_a_study(morpher, x, z):
    with exact_float32():
        return denoise(morpher.network, x, z)


def dim(folder):
    widths = [128 * factor for factor in (1, 1, 2, 2, 4, 4)]
    shapes = shapes_of(lambda: DiffAE(256, widths, [*widths, 512], 512))
    weights = save_diffae(folder / "last.ckpt", fill({f"ema_model.{key}": shape for key, shape in shapes.items()}))
    batch, rng = DimMorpher.cuda_batch if on_cuda() else 1, np.random.default_rng(0)
    x, z = (rng.standard_normal(shape, np.float32) for shape in ((batch, 3, 256, 256), (batch, 512)))
    peer, exact = peer_seconds(partial(denoise, load_diffae(weights, "").to(default_device()), x, z), batch)
    work = partial(denoise_as_a_study, DimMorpher(weights=weights, precision=fast_precision()), x, z)
    timing = time_function(f"DiffAE's UNet in {fast_precision()}, per call", work, repeats=repeats(), items=batch)
    error = np.linalg.norm(timing.result - exact) / np.linalg.norm(exact)
    yield timing.beside(plain(), peer, f"batches of {batch} on both sides; relative error {error:.1e}")
    calls, naive = count_calls(folder), 600 * MORPHS
    total = Timing(f"FRLL's {MORPHS:,} DiM morphs, as calls times the above", warm=calls * timing.warm)
    note = f"{calls:,} calls against {naive:,}: {naive / calls:.2f}x fewer"
    yield total.beside("600 plain calls a morph", naive * peer, note)


def stylegan2(folder):
    widths = [512] * 5 + [256, 128, 64, 32]
    torch.save({"g_ema": fill(shapes_of(lambda: Generator(512, widths)), "stylegan2")}, folder / "generator.pt")
    files = {"weights": folder / "generator.pt", "vgg_weights": filled_vgg16(folder / "vgg16.pth")}
    steps, faces = (10, StyleGan2Morpher.cuda_batch) if on_cuda() else (2, 1)
    crops = [image(f"face{at}", 1024) for at in range(faces)]
    morpher = StyleGan2Morpher(**files, steps=steps, precision="bfloat16")
    what = "StyleGAN2 projection in bfloat16, per face and step"
    timing = time_function(what, lambda: len(list(morpher.invert(crops))), repeats=repeats(), items=steps * faces)
    target = torch.tensor(crops[0], device=default_device()).permute(2, 0, 1)[None] / 127.5 - 1
    peer, _ = peer_seconds(lambda: morpher.projector(target, steps).cpu(), steps)
    yield timing.beside(plain(), peer, f"cold is {steps} steps; batches of {faces} against one face at a time")
    total = Timing(f"FRLL's {MORPHS:,} StyleGAN2 morphs, as steps times the above", warm=SUBJECTS * 1000 * timing.warm)
    yield total.beside("the same, each subject once", SUBJECTS * 1000 * peer)


def measure():
    for topic in (recognizers, dim, stylegan2):
        with tempfile.TemporaryDirectory() as folder:
            yield from topic(Path(folder))
