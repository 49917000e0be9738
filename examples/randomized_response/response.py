"""Randomized response: the mechanism, and the floating-point code that analyses its reports."""

import math

import numpy as np


def report(rng, data, eps):
    """One person's bit, flipped at random."""
    (bit,) = data
    return bit if rng.random() < 1 / (1 + np.exp(-eps)) else 1 - bit


def keep_probability(eps):
    return 1 / (1 + math.exp(-eps))


def signal(eps):
    """How much of a bit survives in the mean of its report."""
    return math.tanh(eps / 2)
