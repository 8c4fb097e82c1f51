"""The GPU kernel behind `networks.pointwise`. Importing this needs Triton, which PyTorch for CUDA brings."""

import triton
import triton.language as tl

BLOCK = 2048


@triton.jit
def affine_kernel(
    out: tl.tensor,
    x: tl.tensor,
    scale: tl.tensor,
    shift: tl.tensor,
    other: tl.tensor,
    size: tl.tensor,
    channels: tl.tensor,
    block: tl.constexpr,
) -> None:
    """SiLU(x * scale + shift) or, without a scale, x + other + shift. A sample has `size` channels-last values."""
    sample = tl.program_id(1).to(tl.int64)
    at = tl.program_id(0) * block + tl.arange(0, block)
    inside = at < size
    value = tl.load(x + sample * size + at, inside).to(tl.float32)
    if scale is None:
        value += tl.load(other + sample * size + at, inside).to(tl.float32) + tl.load(shift + at % channels)
    else:
        own = sample * channels + at % channels
        value = value * tl.load(scale + own) + tl.load(shift + own)
        value *= tl.sigmoid(value)
    tl.store(out + sample * size + at, value, inside)
