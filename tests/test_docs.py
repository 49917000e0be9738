"""Runs the examples in the manual: `python` blocks as scripts, and `pycon` blocks as doctests.

The blocks of a page share their names. A block whose first line is a comment such as `# name.py`
is saved under that name instead of being run, for later blocks to use. A `console` block's
`dpverify` commands are run, and must print what the block shows, where `...` stands for anything.
"""

import doctest
import re
import shlex
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
BLOCK = re.compile(r"^```(\w+)\n(.*?)^```$", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?:#|%|<!--) (\w+\.\w+)(?: -->)?\n")
LOOSE = doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples_do_what_the_page_says(page, tmp_path, monkeypatch, cli):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    names = {"__name__": "manual"}
    for language, code in BLOCK.findall(page.read_text(encoding="utf-8")):
        if saved := FILE_NAME.match(code):
            Path(saved[1]).write_text(code, encoding="utf-8")
            if language == "python":
                compile(code, saved[1], "exec")
        elif language == "python":
            exec(compile(code, page.name, "exec"), names)
        elif language == "pycon":
            session = doctest.DocTestParser().get_doctest(code, {}, page.name, page.name, 0)
            session.globs, report = names, []
            runner = doctest.DocTestRunner(optionflags=LOOSE)
            assert not runner.run(session, out=report.append, clear_globs=False).failed, report[0]
        elif language == "console":
            for command, shown in re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", code, re.MULTILINE):
                if command.startswith("dpverify "):
                    status, out, err = cli(*shlex.split(command, comments=True)[1:])
                    matches = doctest.OutputChecker().check_output(shown, out + err, LOOSE)
                    assert matches if shown else status == 0, f"{command}\n{out}{err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    prose = re.sub(r"`[^`]*`", "", BLOCK.sub("", page.read_text(encoding="utf-8")))
    targets = re.findall(r"\]\((?!https?:)([^)#]+)", prose)
    assert [target for target in targets if not (page.parent / target).exists()] == []
