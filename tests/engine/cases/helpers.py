"""Code that mechanisms call in another module."""

import math

import numpy as np

STREAM = np.random.default_rng(1)


def keep_probability(eps):
    return 1 / (1 + math.exp(-eps))


def normalised(weights):
    total = math.fsum(weights)
    return [float(w) / total for w in weights]
