"""Each network, read from its official container, computes what the official code did. On a GPU if there is one."""

import math

import numpy as np
import pytest
import torch

from morphkit import load_recognizer
from morphkit.device import default_device, exact_float32
from morphkit.morph2d.dim import DimMorpher
from morphkit.morph2d.stylegan2 import StyleGan2Morpher
from morphkit.networks import samplers
from morphkit.recognition.extractors import PytorchFid
from tests.networks.containers import save_diffae, save_nvidia, save_recognizer
from tests.networks.fill import Case, image, uniform


def tensor(name, *shape, scale=1):
    return torch.tensor(scale * uniform(name, shape), dtype=torch.float32, device=default_device())


@pytest.fixture
def file(tmp_path):
    """These files are hundreds of megabytes each."""
    yield tmp_path.joinpath
    for path in tmp_path.iterdir():
        path.unlink()


@pytest.mark.slow
@pytest.mark.parametrize(
    "name",
    [
        "arcface_iresnet50",
        "arcface_iresnet100",
        "elasticface_iresnet50",
        "elasticface_iresnet100",
        "adaface_ir_50",
        "adaface_ir_101",
        "magface_iresnet100",
    ],
)
def test_recognizers(shared, file, name):
    case, kind = Case(shared, name), name.partition("_")[0]
    weights = save_recognizer(file("weights.pth"), kind, case.state())
    crops = np.stack([image("face0", 112), image("face1", 112)])
    recognizer = load_recognizer(kind, weights=weights)
    exact = recognizer.embed(crops)
    case.check("embedding", exact)
    if kind == "adaface":
        case.check("norm", np.linalg.norm(recognizer.vectors(crops), axis=1, keepdims=True))
    if name.endswith(("100", "101")) and kind != "elasticface":
        precision = "float16" if default_device().type == "cuda" else "bfloat16"
        fast = load_recognizer(kind, weights=weights, precision=precision).embed(crops)
        assert torch.cosine_similarity(torch.tensor(exact), torch.tensor(fast)).min() >= 0.999


@pytest.mark.slow
def test_diffusion_autoencoder(shared, file):
    case = Case(shared, "diffae_ffhq256")
    weights = save_diffae(file("last.ckpt"), case.state())
    morpher = DimMorpher(weights=weights, variant="diffae", encode_steps=3, decode_steps=3, precision="float32")
    [latent] = morpher.invert([image("face0", 256)])
    case.check("z_sem", latent[None, :512])
    case.check("ddim3_x_T", latent[512:].reshape(1, 3, 256, 256), "tolerance_ddim3")

    def denoiser(z):
        return lambda x, timestep: morpher.network(x, x.new_full((1,), timestep), z)

    z, noise = torch.tensor(latent[None], device=default_device()).split([512, 3 * 256 * 256], 1)
    with exact_float32():
        for timestep in (10, 900):
            x = tensor("x_t", 1, 3, 256, 256, scale=math.sqrt(3))
            case.check(f"eps_t{timestep}", denoiser(tensor("cond", 1, 512))(x, timestep))
        decoded = samplers.ddim_decode(denoiser(z), noise.view(1, 3, 256, 256), 3)
    case.check("ddim3_decoded", decoded, "tolerance_ddim3")


@pytest.mark.parametrize(
    ("name", "sampler", "start", "scale", "steps"),
    [
        ("ddim_encode_250", samplers.ddim_encode, "x0", 1, 250),
        ("ddim_encode_20_clipped", samplers.ddim_encode, "x0", 1.25, 20),
        ("ddim_decode_20", samplers.ddim_decode, "xT", 2, 20),
        ("ddim_decode_100", samplers.ddim_decode, "xT", 2, 100),
        ("dim_100", samplers.first_order_decode, "xT", 2, 100),
        ("first_order_20", samplers.first_order_decode, "xT", 2, 20),
        ("fast_dim_50", samplers.second_order_decode, "xT", 2, 50),
    ],
)
def test_samplers(shared, name, sampler, start, scale, steps):
    case, visited = Case(shared, "diffusion_samplers"), []

    def denoise(x, timestep):
        visited.append(timestep)
        signal = samplers.SIGNAL[timestep]
        return math.sqrt(1 - signal) * (x - math.sqrt(signal) * 0.5 * x.roll(1, -1).tanh()) / (1 - 0.75 * signal)

    case.check(name, sampler(denoise, tensor(start, 1, 3, 8, 8, scale=scale), steps))
    if f"timesteps_{name}" in case.expected:
        assert visited == case.expected[f"timesteps_{name}"].tolist()


@pytest.mark.slow
@pytest.mark.parametrize("container", ["pt", "pkl"])
def test_stylegan2(shared, file, container):
    case = Case(shared, "stylegan2_ffhq1024")
    state, weights = case.state(), file(f"generator.{container}")
    if container == "pt":
        torch.save({"g_ema": state, "latent_avg": torch.zeros(512)}, weights)
    else:
        save_nvidia(weights, state, case.table("tensorflow_names.tsv"))
    generator = StyleGan2Morpher(weights=weights).network
    noises = [state[f"noises.noise_{at}"].to(default_device()) for at in range(17)]
    assert [noise.shape for noise in generator.random_noise(0)] == [noise.shape for noise in noises]
    with exact_float32():
        case.check("w", generator.mapping(tensor("z", 2, 512, scale=math.sqrt(3))))
        case.check("image", generator(tensor("w_plus", 1, 18, 512), noises))


@pytest.mark.slow
def test_fid_inception(shared, file):
    case = Case(shared, "fid_inception")
    torch.save(case.state(), file("inception.pth"))
    extractor = PytorchFid(weights=file("inception.pth"))
    case.check("features", extractor.embed(np.stack([extractor.prepare(image(f"face{at}", 256)) for at in (0, 1)])))
