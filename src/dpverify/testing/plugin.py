"""The pytest plug-in. Every pytest run loads it, so it imports next to nothing."""

from __future__ import annotations

from typing import TYPE_CHECKING

import pytest

from dpverify.testing.session import PinSession

if TYPE_CHECKING:
    from dpverify.testing.pins import Formulas

_PINS: pytest.StashKey[PinSession] = pytest.StashKey()


def pytest_addoption(parser: pytest.Parser) -> None:
    group = parser.getgroup("dpverify")
    group.addoption(
        "--dpverify-update",
        action="store_true",
        help="Record the new and changed formulas of the tests that pass.",
    )
    group.addoption(
        "--dpverify-prune", action="store_true", help="Remove the pins that are reported as stale."
    )
    group.addoption(
        "--dpverify-docs",
        action="store_true",
        help="Collect the documents among the test paths, one test for each step.",
    )
    group.addoption(
        "--dpverify-strict",
        action="store_true",
        help="Fail a document's step that is unknown, instead of skipping it.",
    )


def pytest_configure(config: pytest.Config) -> None:
    if config.getoption("dpverify_docs"):
        config.pluginmanager.import_plugin("dpverify.testing.documents")
    config.stash[_PINS] = PinSession(config)
    config.pluginmanager.register(config.stash[_PINS], "dpverify-pins")


@pytest.fixture
def formulas(request: pytest.FixtureRequest) -> Formulas:
    """`formulas.pin(name, formula, given=...)` fails if the formula's meaning has changed."""
    return request.config.stash[_PINS].formulas_for(request.node)
