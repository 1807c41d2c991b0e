"""Small git histories, for the tests of cases that name a commit."""

from support import git

UNITTEST = "python3 -m unittest discover -s tests"
TESTS = {"kind": "tests", "run": UNITTEST}


def record(place, message, files):
    """Commit the whole project, with these files written, or deleted where None. Returns the commit's id."""
    for path, content in files.items():
        if content is None:
            (place.root / path).unlink()
        else:
            place.write(path, content)
    git(place.root, "init", "-q", "-b", "main")
    git(place.root, "add", "-A")
    git(place.root, "commit", "-qm", message, "--allow-empty")
    return git(place.root, "rev-parse", "HEAD").strip()


def module(value):
    return f"def value():\n    return {value}\n"


def checks(imported, **conditions):
    """A unittest file, with a test for each condition."""
    tests = (f"    def test_{name}(self):\n        self.assertTrue({each})\n" for name, each in conditions.items())
    return f"import unittest\nimport {imported}\n\n\nclass T(unittest.TestCase):\n" + "\n".join(tests)


def start(place, files=()):
    """A project in which `a.value()` and `b.value()` are 0."""
    return record(place, "Start", {"a.py": module(0), "b.py": module(0), **dict(files)})


def fix(place, name="a", value=1, message=None, files=()):
    """A commit that gives a module's function this value, and tests it."""
    tests = checks(name, value=f"{name}.value() == {value}", exists=f"{name}.value")
    changes = {f"{name}.py": module(value), f"tests/test_{name}.py": tests, **dict(files)}
    return record(place, message or f"Make {name} {value}", changes)


def fixed_case(place, files=(), **keys):
    """The case demo/one, of a fix that makes `a.value()` 1. The project started with `files`."""
    start(place, files)
    commit = fix(place)
    place.case(commit=commit, assertions=[TESTS], **keys)
    return commit


def mend(name="a", value=1):
    """The shell line that does what `fix` did."""
    return f"printf 'def value():\\n    return {value}\\n' > {name}.py"
