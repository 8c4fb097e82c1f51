import pytest

from tests.networks import containers


@pytest.fixture(scope="session")
def weights(tmp_path_factory):
    """Small networks in the official containers, by kind."""
    folder = tmp_path_factory.mktemp("weights")
    recognizers = ("arcface", "elasticface", "adaface", "magface")
    return {
        **{kind: containers.small_recognizer(folder / f"{kind}.pth", kind) for kind in recognizers},
        "dim": containers.small_diffae(folder / "last.ckpt"),
        "stylegan2": containers.small_stylegan2(folder / "generator.pt"),
        "vgg16": containers.filled_vgg16(folder / "vgg16.pth"),
    }
