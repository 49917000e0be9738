"""Documents as tests: one item for each step that can be checked. `--dpverify-docs` loads it."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from dpverify.core.errors import InputError
from dpverify.documents import SUFFIXES, Step, check_step, read_document

_INCLUDED: pytest.StashKey[set[Path]] = pytest.StashKey()


def pytest_collect_file(file_path: Path, parent: pytest.Collector) -> pytest.File | None:
    if file_path.suffix.lower() not in SUFFIXES:
        return None
    return DocumentFile.from_parent(parent, path=file_path)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(config: pytest.Config, items: list[pytest.Item]) -> None:
    """A file that another includes is checked as part of that one, with its macros and context."""
    included = config.stash.get(_INCLUDED, set())
    items[:] = [x for x in items if not (isinstance(x, StepItem) and x.path.resolve() in included)]


class DocumentFile(pytest.File):
    def collect(self) -> Iterator[pytest.Item]:
        try:
            document = read_document(self.path)
        except InputError as problem:
            raise self.CollectError(str(problem)) from None
        others = (Path(file).resolve() for file in document.files[1:])
        self.config.stash.setdefault(_INCLUDED, set()).update(others)
        seen: Counter[str] = Counter()
        for step in (step for step in document.steps if step.checkable):
            included = Path(step.file).resolve() != self.path.resolve()
            name = f"{Path(step.file).name}:" * included + f"line{step.line}"
            seen[name] += 1
            yield StepItem.from_parent(
                self, name=name + f".{seen[name]}" * (seen[name] > 1), step=step
            )


class StepItem(pytest.Item):
    def __init__(self, *, step: Step, **arguments: Any) -> None:
        super().__init__(**arguments)
        self.step = step

    def runtest(self) -> None:
        result = check_step(self.step)
        strict = self.config.getoption("dpverify_strict")
        if result.status == "refuted" or result.status == "unknown" and strict:
            pytest.fail(str(result), pytrace=False)
        if result.status != "proved":
            raise pytest.skip.Exception(
                f"{result.status}: {result.reason}", _use_item_location=True
            )

    def reportinfo(self) -> tuple[Path, int, str]:
        file = Path(self.step.file)
        return file, self.step.line - 1, f"{file.name}:{self.step.line}"
