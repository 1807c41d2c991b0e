"""Tells which files are tests, their data or a test runner's configuration, and which are the product's code."""

import re
from collections.abc import Callable, Iterable

_NAME = re.compile(r"(^|/)(test_[^/]*|(run)?tests?\.\w+|[^/]*[._-](test|spec)s?(-d)?\.\w+|[^/]*[a-z]Tests?\.\w+)$")
_SURELY_A_TEST = re.compile(r"(\.(test|spec)(-d)?\.[cm]?[jt]sx?|\.sh|\.bats|(^|/)test_[^/]*\.(?!py$)\w+)$")
_HOLDS_TESTS = re.compile(r"def test|\bunittest\b|\bpytest\b|#\[(\w+::)?test\b|@Test\b|\b(it|test|describe)[ (]['\"`]")
_ASSERTS = re.compile(r"\b(assert|expect\b|EXPECT_|ASSERT_)")
_FOR_TESTS_ONLY = {"__tests__", "__snapshots__", "__mocks__", "__fixtures__", "testdata"}
_USUALLY_FOR_TESTS = {"test", "tests", "spec", "specs"}
_HELPER = re.compile(r"(^|/)_?test(ing)?[-_]?(utils?|helpers?|support|lib|common)(\.\w+$|/)", re.IGNORECASE)
_DATA = re.compile(r"(^|/)(fixtures?|test[-_]data|goldens?)/.*\.(?!py$|[cm]?[jt]sx?$|go$|rs$)\w+$|\.golden$")
_RUNNER_CONFIGURATION = re.compile(
    r"""(^|/)(conftest\.py | \.?pytest\.(ini|toml) | \.mocharc\.\w+ | mocha\.opts | setupTests\.\w+ | \.rspec
            | (jest|vitest)\.(config|setup|workspace)\.[\w.]+)$""",
    re.VERBOSE,
)
_STEERS_A_RUNNER = re.compile(
    r"""(^|/)(vite\.config\.\w+ | \.npmrc | \.cargo/config(\.toml)? | \.pytest_cache/.*)$
      | \.(dist|egg)-info/entry_points\.txt$
      | ^(src/|lib/)?(sitecustomize|usercustomize|unittest|pytest|_pytest|pluggy)(\.py$|/)""",
    re.VERBOSE,
)
_CODE = re.compile(
    r"\.(pyx?|[cm]?[jt]sx?|vue|svelte|go|rs|java|kt|scala|rb|php|cs|swift|exs?|lua|pl|pm|sh|c|h|cc|cpp|hpp|zig|dart)$"
)
_NO_PRODUCT = re.compile(r"(^|/)(docs?|examples?|benches|benchmarks?|\.github)/")


def is_named_like_a_test(path: str) -> bool:
    return _NAME.search(path) is not None


def lies_among_tests(path: str) -> bool:
    """Tell whether a path is in a folder for tests, going by its folders' names alone."""
    return not (_FOR_TESTS_ONLY | {"test", "tests"}).isdisjoint(path.split("/")[:-1]) or path.startswith("spec/")


def steers_a_runner(path: str) -> bool:
    """Tell whether a file can change what a test runner reports. A fix may need such a file too."""
    return _STEERS_A_RUNNER.search(path) is not None


class TestFiles:
    """A project's tests, with their data, helpers and configuration.

    A name is not enough to tell: `ab_test.py` and `django/test/` are their products' own.
    """

    __test__ = False

    def __init__(self, paths: Iterable[str], text_of: Callable[[str], str]) -> None:
        self._text_of = text_of
        self._folders = {"test", "tests"}
        for path in filter(is_named_like_a_test, paths):
            folders = path.split("/")[:-1]
            for depth, name in enumerate(folders, 1):
                # `api/spec/` is the product's, unless its tests are specs too.
                is_named_so = name in _USUALLY_FOR_TESTS and (
                    name[0] == "t" or "spec" in path.rpartition("/")[2].lower()
                )
                if is_named_so or folders == ["testing"]:
                    self._folders.add("/".join(folders[:depth]))

    def __contains__(self, path: str) -> bool:
        is_named_so = any(pattern.search(path) for pattern in (_RUNNER_CONFIGURATION, _HELPER, _DATA))
        return is_named_so or self.in_folder(path) or self.is_test(path)

    def in_folder(self, path: str) -> bool:
        folders = path.split("/")[:-1]
        above = ("/".join(folders[:depth]) for depth in range(1, len(folders) + 1))
        return not (_FOR_TESTS_ONLY.isdisjoint(folders) and self._folders.isdisjoint(above))

    def is_test(self, path: str) -> bool:
        """Tell whether a file holds tests, as opposed to their data or helpers."""
        if not is_named_like_a_test(path):
            return False
        if path.endswith(".go"):
            return path.endswith("_test.go")
        if _SURELY_A_TEST.search(path):
            return True
        text = self._text_of(path)
        is_script = not path.endswith((".py", ".rs")) or path.rpartition("/")[2].startswith("test_")
        return bool(_HOLDS_TESTS.search(text) or (is_script and _ASSERTS.search(text)))


def is_code(path: str) -> bool:
    return _CODE.search(path) is not None


def is_source(path: str) -> bool:
    """Tell whether a file is code outside the folders for docs, examples, benchmarks and CI."""
    return is_code(path) and not _NO_PRODUCT.search(path)
