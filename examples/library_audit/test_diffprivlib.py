"""Formulas of diffprivlib 0.6.6 against their exact forms.

Papers are named as the library's own documentation cites them.
A test marked `found` fails on that version; `pytest --runxfail` shows where.
"""

import pytest

from dpverify.testing import assert_matches

mechanisms = pytest.importorskip("diffprivlib.mechanisms", exc_type=ImportError)
accountant = pytest.importorskip("diffprivlib.accountant", exc_type=ImportError)


def found(what):
    return pytest.mark.xfail(reason=what, raises=AssertionError)


def test_gaussian_variance():
    """Dwork and Roth 2014."""
    assert_matches(
        lambda eps, delta, s: mechanisms.Gaussian(epsilon=eps, delta=delta, sensitivity=s).variance(
            0
        ),
        "2*log(1.25/delta)*s**2/eps**2",
        given=["0 < eps <= 1", "0 < delta < 1", "s > 0"],
    )


def laplace_variance(eps, s, delta=0.0):
    return mechanisms.Laplace(epsilon=eps, delta=delta, sensitivity=s).variance(0)


def test_laplace_variance():
    assert_matches(laplace_variance, "2*(s/eps)**2", given=["eps > 0", "s > 0"])


@found("log(1 - delta) loses a small delta")
def test_relaxed_laplace_variance():
    """The scale is that of Holohan, Leith and Mason 2015."""
    given = ["eps >= 0", "0 < delta < 1", "s > 0"]
    assert_matches(laplace_variance, "2*(s/(eps - log(1 - delta)))**2", given=given)


@found("1 - exp(-eps) cancels for a small eps")
def test_geometric_variance():
    """The variance of the two-sided geometric distribution with ratio exp(-eps)."""
    assert_matches(
        lambda eps: mechanisms.Geometric(epsilon=eps).variance(0),
        "2*exp(-eps)/(1 - exp(-eps))**2",
        given="eps > 0",
    )


@found("both exponentials overflow on a wide domain")
def test_folded_laplace_bias():
    """The library's own expression, read over the reals."""
    assert_matches(
        lambda eps, u, x: mechanisms.LaplaceFolded(
            epsilon=eps, sensitivity=1, lower=0, upper=u
        ).bias(x),
        "(exp(eps*(u - 2*x)) - 1)/(eps*(exp(-eps*x) + exp(eps*(u - x))))",
        given=["0.01 <= eps <= 10", "1 <= u <= 1000", "0 <= x <= u"],
    )


def test_composition():
    """Kairouz, Oh and Viswanath 2017."""

    def total(eps, k, slack):
        budget = accountant.BudgetAccountant(slack=slack)
        return budget.total(spent_budget=[(eps, 0)] * k)[0]

    drift = "k*eps*(exp(eps) - 1)/(exp(eps) + 1)"
    assert_matches(
        total,
        f"Min(k*eps, {drift} + eps*sqrt(2*k*log(e + sqrt(k*eps**2)/slack)),"
        f" {drift} + eps*sqrt(2*k*log(1/slack)))",
        given=["eps > 0", "1 <= k <= 200", "0 < slack <= 1/2"],
        integers="k",
    )
