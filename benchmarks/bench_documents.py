"""Documents: reading formulas, and checking a chapter.

A page has about 450 words and 14 steps. No two pages have the same formulas.
"""

import json
import sys
import tempfile
from functools import partial
from pathlib import Path

from measure import Row, measure, measure_command

import dpverify.documents.judge  # noqa: F401
from dpverify.core.latex import read_latex
from dpverify.documents import check_steps, read_document, summary

READINGS = Path(__file__).parents[1] / "tests" / "data" / "latex" / "readings.jsonl"
PROSE = "The analyst sees only the released value, and never a record of the data set. " * 14
PAGE = r"""
\section{Selection among @ candidates}
PROSE
Assume $0<\ep\le1$ and $0<\beta<1$, and let $Z=@+e^{\ep}$. The best candidate has probability
\begin{align}
  \frac{e^\ep}{Z} &= \frac{1}{1+@e^{-\ep}} \\
    &= 1-\frac{@}{@+e^\ep} \\
    &\le \frac{e^\ep}{@+1}.
\end{align}
Hence $\Pr[M(x)\in S]\le e^\ep\Pr[M(x')\in S]$, and the error is $O(\log @/\ep)$.

PROSE
Put $t=\ln(@/\beta)/\ep$, which gives $@e^{-\ep t}=\beta$. Also $@(e^\ep-1)\le2\cdot@\ep$.
A careless writer then has $(1+@\ep)^2=1+@\ep+@^2\ep^2$.
For $\ep=1$ we get $Z-@\approx2.718$.
"""


def chapter(folder, pages):
    body = "".join(PAGE.replace("@", str(k + 2)).replace("PROSE", PROSE) for k in range(pages))
    path = Path(folder, f"chapter{pages}.tex")
    path.write_text(r"\newcommand{\ep}{\varepsilon}" + body)
    return path


def check(path):
    return summary(check_steps(read_document(path).steps))


def rows():
    texts = [json.loads(line)["latex"] for line in READINGS.read_text("utf-8").splitlines()]
    yield Row("read 97 formulas", measure(lambda: f"{len(list(map(read_latex, texts)))} read"))
    with tempfile.TemporaryDirectory() as folder:
        short, long = chapter(folder, 30), chapter(folder, 300)
        yield Row("list the steps of 30 pages", measure(lambda: len(read_document(short).steps)))
        small = measure(partial(check, short))
        yield Row("check 30 pages", small)
        yield Row("check 300 pages", measure(partial(check, long)), small, "30 pages")
        command = [str(Path(sys.executable).with_name("dpverify")), "check"]
        yield Row("`dpverify check`, 30 pages", measure_command([*command, short]))
        one, two = (measure_command([*command, long, "--jobs", n], runs=1) for n in "12")
        yield Row("`dpverify check --jobs 2`, 300 pages", two, one, "one job")
