"""The plug-in, run by pytester as a user's project would run it."""

import errno
import subprocess
import sys
import tomllib

import pytest

from dpverify.testing import pinfile

UPDATE, PRUNE = "--dpverify-update", "--dpverify-prune"


class Project:
    def __init__(self, pytester):
        self.pytester = pytester
        self.file = pytester.path / "test_it.pins.toml"

    def write(self, source):
        self.pytester.makepyfile(test_it=source)

    def pinning(self, arguments):
        self.write(f"def test_a(formulas):\n    formulas.pin('p', {arguments})")

    def run(self, *arguments, **outcomes):
        # Modules that the run imports stay loaded: NumPy and flint cannot be loaded twice.
        result = self.pytester.runpytest_inprocess("-p", "no:hypothesispytest", *arguments)
        if outcomes:
            result.assert_outcomes(**outcomes)
        return result

    def text(self, *arguments, **outcomes):
        return self.run(*arguments, **outcomes).stdout.str()

    @property
    def pins(self):
        return set(pinfile.read(self.file))


@pytest.fixture
def project(pytester, monkeypatch):
    class KeepLibraries:
        def restore(self):
            for name in ("test_it", "test_other", "conftest"):
                sys.modules.pop(name, None)

    monkeypatch.setattr("_pytest.pytester.SysModulesSnapshot", lambda preserve: KeepLibraries())
    monkeypatch.setenv("PYTHONDONTWRITEBYTECODE", "1")
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    return Project(pytester)


@pytest.fixture
def pinned(project):
    project.pinning("'exp(eps)/(1 + exp(eps))', given='eps > 0'")
    project.run(UPDATE, passed=1)
    return project


def test_new_pin_fails_until_it_is_recorded(project):
    project.pinning("'s/eps', given=['s > 0', 'eps > 0']")
    assert "not pinned yet" in project.text(failed=1)
    assert not project.file.exists()
    assert "added: 'p' of test_a in test_it.pins.toml" in project.text(UPDATE, passed=1)
    assert tomllib.loads(project.file.read_text()) == {
        "format": 1,
        "test_a": {"p": {"formula": "s/eps", "given": ["eps > 0", "s > 0"]}},
    }
    assert "dpverify pins" not in project.text(passed=1)
    assert sorted(x.name for x in project.file.parent.glob("*.*") if x.is_file()) == [
        "test_it.pins.toml",
        "test_it.py",
    ]


def test_equivalent_rewrite_passes_and_leaves_the_file_alone(pinned):
    before = pinned.file.read_bytes()
    pinned.pinning("'1/(1 + exp(-epsilon))', given='0 < 2*epsilon'")
    pinned.run(passed=1)
    pinned.run(UPDATE, passed=1)
    assert pinned.file.read_bytes() == before


def test_change_shows_old_new_and_a_point_without_our_frames(pinned):
    pinned.pinning("'exp(eps)/(1 + exp(eps)) + 1e-30', given='eps > 0'")
    result = pinned.run(failed=1)
    result.stdout.fnmatch_lines(
        [
            "*'p' has changed*",
            "*old: exp(eps)/(1 + exp(eps))",
            "*new: *1e-30",
            "*at eps = 1,*1.00e-30",
        ]
    )
    assert "dpverify/" not in result.stdout.str()
    assert "changed: 'p'" in pinned.text(UPDATE, passed=1)
    pinned.run(passed=1)


def test_parameters_and_classes_have_their_own_pins(project):
    project.write("""
        import pytest
        @pytest.mark.parametrize("k", ["1", "2"], ids=['a::b["', "é."])
        def test_a(formulas, k): formulas.pin("p", k + "*x")
        class TestB:
            def test_a(self, formulas): formulas.pin("p", "y")
    """)
    project.run(UPDATE, passed=3)
    assert "stale" not in project.text(passed=3)
    assert len(project.pins) == 3


@pytest.mark.parametrize(("second", "outcome"), [("x + x", "passed"), ("3*x", "failed")])
def test_one_name_twice_in_a_test_must_mean_one_thing(project, second, outcome):
    project.write(f"def test_a(formulas): formulas.pin('p', '2*x'); formulas.pin('p', {second!r})")
    text = project.text(UPDATE, **{outcome: 1})
    assert ("pinned twice" in text) == (outcome == "failed") != project.file.exists()


THREE = """
import pytest
def test_a(formulas): formulas.pin("p", "x")
def test_b(formulas):
    {b}
@pytest.mark.parametrize("k", {ks})
def test_c(formulas, k): formulas.pin("p", k)
"""
ALL = {("test_a", "p"), ("test_b", "p"), ("test_c[1]", "p"), ("test_c[2]", "p")}
PIN_B = 'formulas.pin("p", "y")'


@pytest.fixture
def three(project):
    project.write(THREE.format(b=PIN_B, ks=[1, 2]))
    project.run(UPDATE, passed=4)
    return project


@pytest.mark.parametrize(
    ("b", "ks", "arguments"),
    [
        (PIN_B, [1, 2], ["-k", "test_a"]),
        (PIN_B, [1, 2], ["test_it.py::test_c[1]"]),
        (PIN_B, [1, 2], ["--setup-only"]),
        (PIN_B, [], []),
        ("pytest.skip()", [1, 2], []),
        ("assert False", [1, 2], ["-x"]),
        ('formulas.pin("p", "z"); assert False', [1, 2], []),
        ("raise KeyboardInterrupt", [1, 2], []),
        ("syntax error", [1, 2], []),
        ("pass\npytest.skip(allow_module_level=True)", [1, 2], []),
    ],
)
def test_partial_run_loses_nothing(three, b, ks, arguments):
    before = three.file.read_bytes()
    three.write(THREE.format(b=b, ks=ks))
    three.pytester.inline_run(UPDATE, PRUNE, *arguments, no_reraise_ctrlc=True)
    assert three.file.read_bytes() == before


def test_last_failed_run_loses_nothing(three):
    three.write(THREE.format(b="assert False", ks=[1, 2]))
    three.run(passed=3, failed=1)
    three.write(THREE.format(b=PIN_B, ks=[1, 2]))
    three.run("--lf", PRUNE, passed=1)
    assert three.pins == ALL


def test_stale_pins_are_reported_and_removed_only_on_request(three):
    three.write(THREE.format(b="pass", ks=[1]).replace("test_a", "helper"))
    three.run(UPDATE, passed=2).stdout.fnmatch_lines(
        ["stale: 'p' of test_a in*", "stale: 'p' of test_b in*", "stale: 'p' of test_c?2? in*"]
    )
    assert three.pins == ALL
    three.run(PRUNE, passed=2)
    assert three.pins == {("test_c[1]", "p")}


def test_pins_of_a_deleted_module_are_stale(pinned):
    (pinned.pytester.path / "test_it.py").unlink()
    assert "stale: 'p' of test_a" in pinned.text()
    pinned.run(PRUNE)
    assert not pinned.file.exists()


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda text: b"", "format = 1` is missing"),
        (lambda text: text[:-12], "damaged"),
        (lambda text: b"\xff\xfe" + text, "not UTF-8"),
        (lambda text: text + b"<<<<<<< HEAD\n=======\n>>>>>>> other\n", "merge conflict"),
        (lambda text: text + text[text.index(b"[test_a") :], "damaged"),
        (lambda text: text.replace(b"(1 + ", b"(1 + + * "), "under [test_a]"),
        (lambda text: text.replace(b"given", b"gvien"), "gvien"),
        (lambda text: text.replace(b'["eps > 0"]', b"3"), "a list was expected"),
        (lambda text: text.replace(b"format = 1", b"format = 2"), "Upgrade dpverify"),
    ],
)
def test_damaged_file_is_named_and_never_overwritten(pinned, damage, message):
    pinned.file.write_bytes(damaged := damage(pinned.file.read_bytes()))
    text = pinned.text(UPDATE, PRUNE, failed=1)
    assert message in text and "test_it.pins.toml" in text
    assert pinned.file.read_bytes() == damaged


def test_file_saved_on_windows_reads_the_same(pinned):
    pinned.file.write_bytes(b"\xef\xbb\xbf" + pinned.file.read_bytes().replace(b"\n", b"\r\n"))
    pinned.run(passed=1)


def test_failed_write_keeps_the_old_file_and_fails_the_run(pinned, monkeypatch):
    def full_disk(handle):
        raise OSError(28, "No space left on device")

    before = pinned.file.read_bytes()
    pinned.pinning("'2*eps'")
    monkeypatch.setattr("os.fsync", full_disk)
    result = pinned.run(UPDATE)
    assert result.ret == 1 and "No space left" in result.stdout.str()
    assert pinned.file.read_bytes() == before and not list(pinned.file.parent.glob("*.tmp"))


def test_killed_run_keeps_what_was_there_and_what_had_passed(three):
    source = THREE.format(b="import os; os._exit(9)", ks=[1, 2])
    three.write(source.replace('"p", "x")', '"p", "x"); formulas.pin("q", "x")'))
    assert three.pytester.runpytest_subprocess(UPDATE).ret == 9
    assert three.pins == ALL | {("test_a", "q")}


def test_xdist_workers_lose_nothing(three):
    three.write(THREE.format(b=PIN_B, ks=list(range(1, 31))).replace("test_a", "helper"))
    result = three.pytester.runpytest_subprocess(UPDATE, "-n", "2")
    result.assert_outcomes(passed=31)
    assert three.pins == ALL | {(f"test_c[{k}]", "p") for k in range(1, 31)}
    assert result.stdout.str().count("stale:") == 1


def test_unrelated_run_imports_nothing_heavy(pytester):
    pytester.makepyfile("""
        import sys
        def test_it():
            assert "dpverify.testing.plugin" in sys.modules
            assert not {"sympy", "flint", "numpy", "dpverify.core.formula"} & set(sys.modules)
    """)
    assert subprocess.run([sys.executable, "-m", "pytest", "-q"], check=False).returncode == 0


@pytest.mark.parametrize("obstacle", ["read-only", "No space left"])
def test_a_pin_file_that_cannot_be_written_fails_the_run_and_is_kept(
    project, monkeypatch, obstacle
):
    project.pinning("'x + 1'")
    project.run(UPDATE, passed=1)
    before = project.file.read_text()

    def full_disk(handle):
        raise OSError(errno.ENOSPC, obstacle)

    # Root may write to any file, so a file's mode would not do.
    if obstacle == "read-only":
        monkeypatch.setattr("os.access", lambda path, mode: path != project.file.resolve())
    else:
        monkeypatch.setattr("os.fsync", full_disk)
    project.pinning("'x + 2'")
    result = project.run(UPDATE)
    assert result.ret == pytest.ExitCode.TESTS_FAILED
    result.stdout.fnmatch_lines([f"error: Cannot write *test_it.pins.toml: *{obstacle}*"])
    assert project.file.read_text() == before
    assert not list(project.file.parent.glob("*.tmp"))
