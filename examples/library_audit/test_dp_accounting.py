"""Formulas of dp-accounting 0.7.0 against their exact forms.

Papers are named as the library's own documentation cites them.
A test marked `found` fails on that version; `pytest --runxfail` shows where.
"""

import pytest

from dpverify.testing import assert_matches

dp = pytest.importorskip("dp_accounting")


def found(what):
    return pytest.mark.xfail(reason=what, raises=AssertionError)


def renyi(event, alpha, relation="ADD_OR_REMOVE_ONE"):
    accountant = dp.rdp.RdpAccountant([alpha], dp.NeighboringRelation[relation])
    return accountant.compose(event).rdp[0]


def test_gaussian_renyi():
    """Mironov 2017."""
    assert_matches(
        lambda sigma, alpha: renyi(dp.GaussianDpEvent(sigma), alpha),
        "alpha/(2*sigma**2)",
        given=["sigma > 0", "alpha > 1"],
    )


@pytest.mark.parametrize("limit", ["1e4", pytest.param("1e30", marks=found("eps - eps cancels"))])
def test_laplace_renyi(limit):
    """Mironov 2017, Proposition 6."""
    assert_matches(
        lambda b, alpha: renyi(dp.LaplaceDpEvent(b), alpha),
        "log(alpha/(2*alpha - 1)*exp((alpha - 1)/b) + (alpha - 1)/(2*alpha - 1)*exp(-alpha/b))"
        "/(alpha - 1)",
        given=[f"0 < b <= {limit}", "alpha > 1"],
    )


@found("the sum is 1 plus a tiny term, which is lost")
def test_sampled_gaussian_renyi():
    """arXiv 1908.10530, for an integer order."""
    assert_matches(
        lambda q, sigma, alpha: renyi(
            dp.PoissonSampledDpEvent(q, dp.GaussianDpEvent(sigma)), alpha
        ),
        "log(Sum(binomial(alpha, k)*(1 - q)**(alpha - k)*q**k*exp((k**2 - k)/(2*sigma**2)),"
        " (k, 0, alpha)))/(alpha - 1)",
        given=["1e-7 <= q <= 1", "0.3 <= sigma <= 100", "2 <= alpha <= 64"],
        integers="alpha",
    )


def test_randomized_response_renyi():
    """The Renyi divergence between the two output distributions, term by term."""
    keep, other = "(1 - p + p/k)", "(p/k)"
    assert_matches(
        lambda p, k, alpha: renyi(dp.RandomizedResponseDpEvent(p, k), alpha, "REPLACE_ONE"),
        f"log({keep}**alpha*{other}**(1 - alpha) + {other}**alpha*{keep}**(1 - alpha)"
        f" + (k - 2)*{other})/(alpha - 1)",
        given=["0 < p <= 0.9", "2 <= k <= 1000", "1.1 <= alpha <= 1024"],
        integers="k",
    )


@found("log1p(-exp(-r)) cancels for a small r, and raises ValueError below 6e-17")
def test_delta_from_divergence():
    """At order 1 the accountant bounds delta by sqrt(1 - exp(-r)), for the divergence r."""
    assert_matches(
        lambda sigma: dp.rdp.RdpAccountant([1]).compose(dp.GaussianDpEvent(sigma)).get_delta(1.0),
        "sqrt(1 - exp(-1/(2*sigma**2)))",
        given="sigma > 0",
    )


def test_gaussian_delta():
    """arXiv 1805.06530, equation 6."""
    assert_matches(
        dp.gaussian_mechanism.get_delta_gaussian,
        "erfc((eps*sigma - 1/(2*sigma))/sqrt(2))/2"
        " - exp(eps)*erfc((eps*sigma + 1/(2*sigma))/sqrt(2))/2",
        given=["0 <= eps <= 1000", "0.001 <= sigma <= 1000"],
        rtol=1e-7,
    )
