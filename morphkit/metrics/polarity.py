"""Telling scores that lie on the wrong side for their stated polarity."""

import numpy as np


def worse_than_chance(eer: float, smaller_class: int) -> bool:
    """Whether an EER in percent is further above 50 than chance explains, given the size of the smaller class."""
    return bool(eer > 50 + min(10, 150 / np.sqrt(smaller_class)))
