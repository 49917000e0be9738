import os
import shutil
import subprocess

import pytest

MECHANISMS = """
import numpy as np

def threshold_erm(rng, data, eps):
    mistakes = np.array([sum((x >= r) != y for x, y in data) for r in range(4)])
    weights = np.exp(-eps * mistakes / 2)
    return rng.choice(4, p=weights / weights.sum())

def median(rng, data, eps):
    scores = [-abs(sum(x < r for x in data) - sum(x > r for x in data)) for r in range(9)]
    weights = np.exp(eps * np.array(scores) / 4)
    return int(rng.choice(9, p=weights / weights.sum()))

def noisy_max(rng, data, eps):
    return int(np.argmax([x + rng.laplace(0, 2 / eps) for x in data]))

def capped(rng, data, eps):
    return data[0] if rng.random() < min(0.5 + eps / 4, 0.75) else 1 - data[0]

def softmax(rng, data, eps):
    weights = np.exp(eps * np.array(data) / 2)
    return rng.choice(len(data), p=weights / weights.sum())

def leaky(rng, data):
    return int(rng.integers(0, 2 + data[0]))

def laplace(rng, data, eps):
    return sum(data) + rng.laplace(0, 1 / eps)
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, which holds `mechanisms.py`."""
    (tmp_path / "mechanisms.py").write_text(MECHANISMS)
    monkeypatch.chdir(tmp_path)
    return tmp_path


def program(name, purpose):
    if found := shutil.which(name):
        return found
    pytest.skip(f"{name} is not installed, so {purpose}")


@pytest.fixture
def pdflatex():
    """Compiles a file, and fails on an error, an overfull line or a label used twice."""
    command = program("pdflatex", "the LaTeX output is not compiled")

    def run(path):
        arguments = [command, "-interaction=nonstopmode", "-no-shell-escape", path.name]
        done = subprocess.run(arguments, cwd=path.parent, capture_output=True, timeout=300)
        log = done.stdout.decode(errors="replace")
        assert done.returncode == 0 and "Overfull" not in log, log
        labels = [x for x in path.with_suffix(".aux").read_text().split("\n") if "newlabel" in x]
        assert len({label.partition("}")[0] for label in labels}) == len(labels)

    return run


@pytest.fixture
def chromium(tmp_path):
    """Loads a page, and returns its document as the browser built it."""
    command = [
        program("chromium", "the page is not loaded in a browser"),
        *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
        *("--disable-background-networking", "--disable-component-update"),
        f"--user-data-dir={tmp_path / 'profile'}",
        *["--no-sandbox"] * (hasattr(os, "geteuid") and os.geteuid() == 0),
    ]

    def load(path):
        arguments = [*command, "--dump-dom", path.resolve().as_uri()]
        return subprocess.run(arguments, capture_output=True, timeout=300).stdout.decode()

    return load
