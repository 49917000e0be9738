import numpy as np

import dpverify as dv


def capped(rng, data, eps):
    return data[0] if rng.random() < 1 / (1 + np.exp(-min(eps, 2))) else 1 - data[0]


def count(rng, bits, eps):
    return sum(bits) + rng.laplace(0, 1 / eps)


def test_formulas(formulas):
    formulas.pin("group", "Sum(exp(i*eps), (i, 0, k - 1))", given="k >= 1", integers="k")
    formulas.pin("pair", ("p", "1 - p"), given="0 < p < 1")
    formulas.pin("cases", dv.distribution(capped, (0,)))
    formulas.pin("fixed", dv.distribution(capped, (1,), at={"eps": 1}))
    formulas.pin("density", dv.distribution(count, (1,)))
