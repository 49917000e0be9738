"""Makes one slip at a time in a copy of this project, and shows which tests catch it."""

import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

#: Each edit's file, the text that it replaces, and the new text.
EDITS = {
    "a harmless rewrite": (
        "notes.tex",
        r"\frac{e^{\eps} - 1}{e^{\eps} + 1}",
        r"\frac{1 - e^{-\eps}}{1 + e^{-\eps}}",
    ),
    "a slip in the derivation": ("notes.tex", r"{1 - p} = e^{\eps}", r"{1 - p} = e^{2\eps}"),
    "a mechanism that leaks": ("response.py", "np.exp(-eps)", "np.exp(-2 * eps)"),
    "a mechanism that adds needless noise": ("response.py", "np.exp(-eps)", "np.exp(-eps / 2)"),
    "code that overflows": (
        "response.py",
        "1 / (1 + math.exp(-eps))",
        "math.exp(eps) / (1 + math.exp(eps))",
    ),
    "code that cancels": ("response.py", "math.tanh(eps / 2)", "2 * keep_probability(eps) - 1"),
    "a narrower assumption": ("tests/test_response.py", '"eps > 0"', '"0 < eps <= 1"'),
}


def run_with(edit):
    """What pytest prints for a copy of the project that has this edit."""
    file, old, new = EDITS[edit]
    with tempfile.TemporaryDirectory() as folder:
        ignored = shutil.ignore_patterns("__pycache__", ".pytest_cache")
        copy = shutil.copytree(Path(__file__).parent, Path(folder, "project"), ignore=ignored)
        text = (copy / file).read_text(encoding="utf-8")
        (copy / file).write_text(text.replace(old, new), encoding="utf-8")
        command = [sys.executable, "-m", "pytest", "-q", "--tb=short", "-rf"]
        return subprocess.run(command, cwd=copy, capture_output=True, text=True, check=False).stdout


def failed_in(output):
    return re.findall(r"^FAILED \S*::(\S+)", output, re.MULTILINE)


if __name__ == "__main__":
    for edit in EDITS:
        output = run_with(edit)
        print(f"{edit}: {', '.join(failed_in(output)) or output.splitlines()[-1]}")
        if "-v" in sys.argv:
            print(output)
