import json
import subprocess
import sys
from importlib.metadata import version

import pytest

MECHANISMS = """
import numpy as np

def respond(rng, data, eps):
    print("debugging")
    return data[0] if rng.random() < np.exp(eps) / (1 + np.exp(eps)) else 1 - data[0]

def pick(rng, counts, eps):
    weights = np.exp(eps * np.array(counts) / 2)
    return rng.choice(2, p=weights / weights.sum())

def votes(record):
    return 1 - record, record

def unnormalized(rng, data, eps):
    return rng.choice(2, p=[0.5, 0.7])

def elsewhere(rng, data, eps):
    return np.random.randint(2)
"""
BIT = ("--replace-one", "[0, 1]", "--size", "1")


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.py").write_text(MECHANISMS)
    (tmp_path / "broken.py").write_text("x = 1\ny = (\n")
    return tmp_path


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (("m.py:respond", *BIT, "--epsilon", "eps"), 0),
        (("m.py:respond", *BIT, "--epsilon", "eps/2"), 1),
        (("m.py:elsewhere", *BIT, "--epsilon", "eps"), 3),
        (("m.py:respond", *BIT, "--epsilon", "1", "--at", "eps=1"), 0),
        (("m.py:respond", *BIT, "--epsilon", "1", "--given", "eps <= 1"), 0),
        (("m.py:respond", "--pairs", "[((0,), (1,))]", "--epsilon", "eps"), 0),
        (("m.py:pick", "--each-within", "[0, 1]", "--size", "2", "--epsilon", "eps"), 0),
        (("m.py:pick", "--add-remove", "[0, 1]", "--size", "9", "--statistic", "votes"), 0),
    ],
)
def test_privacy_exit_statuses_and_clean_json(cli, arguments, status):
    found, out, _ = cli("privacy", *arguments, "--json")
    result = json.loads(out)["results"][0]
    assert found == status
    assert result["status"] == {0: "proved", 1: "refuted", 3: "unknown"}[status]
    assert (result["counterexample"] is not None) == (status == 1)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("privacy", "gone.py:f", *BIT), "Cannot read gone.py"),
        (("privacy", "m.py:gone", *BIT), "It defines: respond"),
        (("privacy", "broken.py:f", *BIT), "broken.py, line 2: SyntaxError"),
        (("privacy", "m.py:unnormalized", *BIT), "m.py, line 16"),
        (("privacy", "m.py:pick", *BIT, "--epsilon", "eta"), "eta, which is not a parameter"),
        (("privacy", "m.py:pick", "--replace-one", "[0]", "--size", "1"), "empty"),
        (("privacy", "m.py:pick", "--replace-one", "[0, 1]", "--size", "99"), "too large"),
        (("privacy", "m.py:pick", "--replace-one", "open('x')", "--size", "1"), "literal"),
        (("privacy", "m.py:pick", "--replace-one", "[0, 1]"), "needs --size"),
        (("privacy", "m.py:pick", *BIT, "--distance", "2"), "does not go with"),
        (("privacy", "m.py:pick"), "exactly one neighbour rule"),
        (("prove", "x +* 1 > 0"), "^"),
        (("examples", "nothing"), "hedge"),
        (("examples", "m.py"), "no Derivation"),
        (("replay", "m.py"), "not JSON"),
    ],
)
def test_bad_input_gets_one_message_and_status_two(cli, arguments, cause):
    status, out, err = cli(*arguments)
    assert (status, out) == (2, "")
    assert cause in err and "Traceback" not in err


def test_certificates_are_saved_replayed_and_never_lost(cli, folder):
    saved = folder / "proof.json"
    assert cli("privacy", "m.py:respond", *BIT, "--epsilon", "eps", "--certificate", saved)[0] == 0
    text = saved.read_text()
    assert cli("prove", "-x < 0", "--certificate", saved).status == 1
    assert saved.read_text() == text
    assert "(eps, 0)-private" in cli("replay", saved).out
    saved.write_text(text.replace('"epsilon":"eps"', '"epsilon":"eps/2"'))
    assert cli("replay", saved).status == 3


def test_a_users_own_example(cli, folder):
    (folder / "mine.py").write_text(
        "import dpverify as dv\nfrom m import respond\n"
        "notes = dv.Derivation('Mine')\n"
        "notes.probability(respond, (0,), 0, '1/(1 + exp(-eps))')\n"
        "notes.probability(respond, (0,), 0, '1/(1 + exp(eps))')\n"
    )
    status, out, _ = cli("examples", "mine.py")
    assert status == 1 and out.endswith("1 proved, 1 refuted, 0 unknown\n")


def test_a_fault_of_ours_is_status_four(cli, monkeypatch):
    monkeypatch.setattr("dpverify.proofs.claims.prove", None)
    assert cli("prove", "1 < 2").status == 4


def test_help_imports_no_engine():
    code = (
        "import sys; from dpverify.cli.application import application; application();"
        "assert not {'sympy', 'numpy', 'flint'} & set(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code], check=True)


def test_integers_may_be_listed_and_must_be_names(cli):
    assert cli("prove", "n^2 + k^2 >= n + k", "--integer", "n, k").status == 0
    refused = cli("prove", "n^2 >= n", "--integer", "n>0")
    assert refused.status == 2
    assert "'n>0'" in refused.err


def test_version(cli):
    assert cli("--version").out == f"dpverify {version('dpverify')}\n"
