"""What users stored with a released version still opens. Add files here; never regenerate them."""

import json
import shutil
from pathlib import Path

import pytest

import dpverify as dv

STORED = Path(__file__).parent / "data" / "stored"


@pytest.mark.parametrize("file", sorted(STORED.glob("*.json")), ids=lambda file: file.stem)
def test_a_stored_certificate_replays(file):
    assert dv.replay(file.read_text())


def test_every_kind_of_certificate_is_stored():
    from dpverify.proofs.checker import _KINDS

    assert {json.loads(file.read_text())["kind"] for file in STORED.glob("*.json")} >= set(_KINDS)


def test_stored_pins_pass_unchanged(pytester):
    shutil.copy(STORED / "format_1_pins.toml", pytester.path / "test_old.pins.toml")
    shutil.copy(STORED / "pinning.py", pytester.path / "test_old.py")
    pytester.runpytest_subprocess().assert_outcomes(passed=1)
