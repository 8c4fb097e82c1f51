"""A Diffusion Autoencoder of 16 px, trained on a few faces in seconds.

At the noisy end the noise is x itself, and DiM's decoder magnifies any error there 157 times. Seconds of training
cannot learn that well enough. So some weights are set by hand, to make the network x + alpha(t) * the learned rest.
"""

import torch

from morphkit.networks.diffae import DiffAE
from morphkit.networks.samplers import SIGNAL
from tests.networks.containers import save_diffae

SIDE = 16
_WIDTH = 64
_EPS = 100


def _pass_x_through(network):
    """A colour goes as +x and -x, since SiLU(x) - SiLU(-x) = x, through a GroupNorm that a large eps makes linear."""
    stem, (norm, head) = network.input_blocks[0][0], network.out.values()
    block, *attention = network.output_blocks[-1]
    signs = torch.eye(3).repeat_interleave(2, 0) * torch.tensor([1, -1] * 3)[:, None]
    for layer in (head, block.skip_connection, block.out_layers["3"], *(each.proj_out for each in attention)):
        layer.weight.zero_(), layer.bias.zero_()
    stem.weight[:6], stem.bias[:6] = 0, 0
    stem.weight[:6, :, 1, 1], head.weight[:, :6, 1, 1] = signs, signs.T
    block.skip_connection.weight[:6, _WIDTH : _WIDTH + 6, 0, 0] = torch.eye(6)
    norm.eps = _EPS
    norm.weight.fill_(_EPS**0.5)
    for fixed in (stem, block.skip_connection, block.out_layers["3"].bias, *attention, norm, head):
        fixed.requires_grad_(False)


def _fade_the_rest(network):
    """Fit the last block's scale to alpha(t), by least squares on the time code's slowest frequencies."""
    embed, layer = network.time_embed["time_embed"], network.output_blocks[-1][0].emb_layers["1"]
    frequencies = 10_000 ** (-torch.arange(_WIDTH // 2) / (_WIDTH // 2))
    embed[0].weight *= 20 * (frequencies < 0.004).repeat(2)
    angles = torch.arange(1000)[:, None] * frequencies
    codes = torch.nn.functional.silu(embed(torch.cat([angles.cos(), angles.sin()], 1)))
    alpha = torch.tensor(SIGNAL).sqrt()[:, None]
    layer.weight.zero_(), layer.bias.zero_()
    layer.weight[:_WIDTH] = torch.linalg.lstsq((codes / alpha).double(), torch.ones(1000, 1).double()).solution.T
    layer.bias[:_WIDTH] = -1
    embed.requires_grad_(False), layer.requires_grad_(False)


def _saved(path, network):
    """The loader's GroupNorm has the usual eps, to which a smaller input is the same."""
    last = network.output_blocks[-1][0]
    for layer in (last.skip_connection, last.out_layers["3"]):
        layer.weight.data *= (1e-5 / _EPS) ** 0.5
    return save_diffae(path, {f"ema_model.{key}": tensor for key, tensor in network.state_dict().items()})


def untrained_diffae(path):
    """64 px, with nothing learned. Its morphs are plain blends, in which a face detector finds a face."""
    with torch.no_grad():
        _pass_x_through(network := DiffAE(64, [_WIDTH, 32, 32], [32] * 3, 32))
    return _saved(path, network)


def trained_diffae(path, crops, steps=150):
    faces = torch.tensor(crops).permute(0, 3, 1, 2).contiguous() / 127.5 - 1
    with torch.random.fork_rng(devices=[]):
        torch.manual_seed(0)
        network = DiffAE(SIDE, [_WIDTH], [32, 32], 32)
        with torch.no_grad():
            _pass_x_through(network)
            _fade_the_rest(network)
        optimiser = torch.optim.Adam(network.parameters(), fused=True)
        schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, 2e-3, total_steps=steps)
        for _ in range(steps):
            timesteps, noise = torch.randint(1000, (len(faces),)), torch.randn_like(faces)
            signal = torch.tensor(SIGNAL)[timesteps].view(-1, 1, 1, 1)
            found = network(signal.sqrt() * faces + (1 - signal).sqrt() * noise, timesteps, network.encoder(faces))
            optimiser.zero_grad()
            ((found - noise).square() / (signal + 0.001)).mean().backward()
            optimiser.step()
            schedule.step()
    return _saved(path, network)
