"""Only ever imported from inside a mechanism."""

import numpy as np

STREAM = np.random.default_rng(2)


def rarely():
    return STREAM.random() < 1e-9
