"""Follows the pins through a pytest run: records changes and finds the stale ones.

Tests put what they pinned on their reports, so that under pytest-xdist one process writes.
Every pytest run loads this module, so whatever reads formulas is imported on first use.
"""

from __future__ import annotations

import math
import time
from collections.abc import Collection, Generator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import pytest

from dpverify.core.errors import InputError

if TYPE_CHECKING:
    from dpverify.testing.pinfile import Pins
    from dpverify.testing.pins import Formulas

SUFFIX = ".pins.toml"
_FORMULAS: pytest.StashKey[Formulas] = pytest.StashKey()
#: Changes are saved as the run goes, so that a killed run keeps them, but not more often.
_SAVE_SECONDS = 2


class PinSession:
    def __init__(self, config: pytest.Config) -> None:
        self._config = config
        self._files: dict[Path, Pins | InputError] = {}
        self._exists: dict[Path, bool] = {}
        #: The children of each module and class that was collected, by pin file and name.
        self._collected: dict[str, dict[str, list[str]]] = {}
        #: The names that each test pinned, for the tests that passed.
        self._passed: dict[str, dict[str, list[str]]] = {}
        self._outcomes: dict[str, bool] = {}
        self._unsaved: dict[Path, Pins] = {}
        self._saved_at = -math.inf
        self._lines: list[str] = []
        self._errors: dict[Path, str] = {}

    def formulas_for(self, item: pytest.Item) -> Formulas:
        from dpverify.testing.pins import Formulas

        update = self._config.getoption("dpverify_update")
        item.stash[_FORMULAS] = Formulas(_pin_file(item), _test_name(item), self._read, update)
        return item.stash[_FORMULAS]

    def pytest_collect_file(self, file_path: Path) -> None:
        module = file_path.with_name(file_path.name.removesuffix(SUFFIX) + ".py")
        if file_path.name.endswith(SUFFIX) and not module.exists():
            self._collected[str(file_path)] = {"": []}

    # Innermost, so that it sees the children before --last-failed thins them out.
    @pytest.hookimpl(wrapper=True, trylast=True)
    def pytest_make_collect_report(
        self, collector: pytest.Collector
    ) -> Generator[None, pytest.CollectReport, pytest.CollectReport]:
        report = yield
        ours = isinstance(collector, pytest.Module | pytest.Class) and self._has_pins(collector)
        if ours and report.passed and type(collector).__name__ != "DoctestModule":
            known = self._collected.setdefault(str(_pin_file(collector)), {})
            known.setdefault(_test_name(collector), []).extend(x.name for x in report.result)
        return report

    @pytest.hookimpl(wrapper=True)
    def pytest_runtest_makereport(
        self, item: pytest.Item, call: pytest.CallInfo[None]
    ) -> Generator[None, pytest.TestReport, pytest.TestReport]:
        report = yield
        formulas = item.stash.get(_FORMULAS, None)
        if call.when == "teardown" and (formulas or self._has_pins(item)):
            report.__dict__["dpverify_pins"] = {
                "file": str(_pin_file(item)),
                "test": _test_name(item),
                "used": list(formulas.used) if formulas else [],
                "changes": formulas.changes if formulas else {},
            }
        return report

    def pytest_runtest_logreport(self, report: pytest.TestReport) -> None:
        if hasattr(self._config, "workerinput"):
            return
        if report.when == "call" or not report.passed:
            self._outcomes[report.nodeid] = report.passed and self._outcomes.get(
                report.nodeid, True
            )
        if report.when != "teardown":
            return
        passed = self._outcomes.pop(report.nodeid, False)
        if not (pins := getattr(report, "dpverify_pins", None)):
            return
        path, test = Path(pins["file"]), pins["test"]
        if passed:
            self._passed.setdefault(pins["file"], {}).setdefault(test, []).extend(pins["used"])
        for name, record in pins["changes"].items():
            if passed:
                self._unsaved.setdefault(path, {})[test, name] = record
            else:
                self._note("not recorded, since the test did not pass", path, (test, name))
        if self._unsaved and time.monotonic() > self._saved_at + _SAVE_SECONDS:
            self._save()

    @pytest.hookimpl(optionalhook=True)
    def pytest_testnodedown(self, node: Any) -> None:
        self._collected |= getattr(node, "workeroutput", {}).get("dpverify_collected", {})

    def pytest_sessionfinish(self, session: pytest.Session) -> None:
        if (output := getattr(self._config, "workeroutput", None)) is not None:
            output["dpverify_collected"] = self._collected
            return
        self._save()
        for file in sorted({*self._collected, *self._passed}):
            self._settle_stale(Path(file))
        if self._errors and session.exitstatus in (0, pytest.ExitCode.NO_TESTS_COLLECTED):
            session.exitstatus = pytest.ExitCode.TESTS_FAILED

    def pytest_terminal_summary(self, terminalreporter: Any) -> None:
        if self._lines or self._errors:
            terminalreporter.section("dpverify pins")
        for line in sorted(self._lines):
            terminalreporter.line(line)
        if any(line.startswith("stale") for line in self._lines):
            terminalreporter.line("No test uses the stale pins. --dpverify-prune removes them.")
        for error in self._errors.values():
            terminalreporter.line(f"error: {error}", red=True)

    def _has_pins(self, node: pytest.Item | pytest.Collector) -> bool:
        if node.path not in self._exists:
            self._exists[node.path] = node.path.suffix == ".py" and _pin_file(node).exists()
        return self._exists[node.path]

    def _read(self, path: Path) -> Pins:
        """The file as it was when this process first needed it."""
        from dpverify.testing import pinfile

        if path not in self._files:
            try:
                self._files[path] = pinfile.read(path)
            except InputError as problem:
                self._files[path] = problem
        if isinstance(found := self._files[path], InputError):
            raise InputError(str(found))
        return found

    def _save(self) -> None:
        for path in list(self._unsaved):
            self._write(path, self._unsaved[path], [])
            del self._unsaved[path]
        self._saved_at = time.monotonic()

    def _write(self, path: Path, changes: Pins, removals: Collection[tuple[str, str]]) -> None:
        from dpverify.testing import pinfile

        try:
            before = pinfile.change(path, changes, removals)
        except InputError as problem:
            self._errors[path] = str(problem)
        except OSError as problem:
            self._errors[path] = f"The pin file {path} cannot be written: {problem.strerror}."
        else:
            for key in changes:
                self._note("changed" if key in before else "added", path, key)
            for key in removals:
                self._note("removed", path, key)

    def _settle_stale(self, path: Path) -> None:
        try:
            stale = [key for key in self._read(path) if self._is_stale(str(path), *key)]
        except InputError as problem:
            self._errors[path] = str(problem)
            return
        if stale and self._config.getoption("dpverify_prune"):
            self._write(path, {}, set(stale))
        else:
            for key in stale:
                self._note("stale", path, key)

    def _is_stale(self, file: str, test: str, name: str) -> bool:
        """Whether the test passed without the pin, or its module or class no longer has it."""
        passed, collected = self._passed.get(file, {}), self._collected.get(file, {})
        if test in passed:
            return name not in passed[test]
        function = test.partition("[")[0]
        steps = function.split("::")
        for depth, step in enumerate(steps):
            if (children := collected.get("::".join(steps[:depth]))) is None:
                return False
            if not any(child.partition("[")[0] == step for child in children):
                return True
        # Only its parameters can be gone. If no others passed, the list may just be unavailable.
        gone = steps[-1] + test.removeprefix(function) not in (children or ())
        return gone and any(other.partition("[")[0] == function for other in passed)

    def _note(self, what: str, path: Path, key: tuple[str, str]) -> None:
        root = self._config.invocation_params.dir
        shown = path.relative_to(root) if path.is_relative_to(root) else path
        self._lines.append(f"{what}: {key[1]!r} of {key[0]} in {shown}")


def _pin_file(node: pytest.Item | pytest.Collector) -> Path:
    return node.path.with_suffix(SUFFIX)


def _test_name(node: pytest.Item | pytest.Collector) -> str:
    """The node's id within its file. Plug-ins may add to `nodeid`, so that is not used."""
    outside = pytest.Session | pytest.Directory | pytest.File
    return "::".join(x.name for x in node.listchain() if not isinstance(x, outside))
