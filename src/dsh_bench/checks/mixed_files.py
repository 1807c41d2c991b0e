"""Files that hold both the product and its tests: Rust sources, and manifests with a test runner's settings."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache

from dsh_bench.files.manifests import parsed

_SECTIONS = {
    "pyproject.toml": r"tool\.pytest\b.*",
    "setup.cfg": r"tool:pytest",
    "tox.ini": r"pytest",
    "Cargo.toml": r"dev-dependencies\b.*|\[test\]",
}
_HEADER = re.compile(r"^\[(\[?[\w.:'\" -]+\]?)\] *(?:#.*)?\r?$", re.MULTILINE)
_RUNNER_KEYS = ("jest", "mocha", "vitest")
_TEST_ITEM = re.compile(r"^#\[(cfg\(test\)|cfg\(all\(test\b.*|(\w+::)?test)\]", re.MULTILINE)


def is_mixed(path: str) -> bool:
    return path.endswith(".rs") or path.rpartition("/")[2] in (*_SECTIONS, "package.json")


def split(path: str, text: str) -> tuple[str, str]:
    """The product's part and the tests' part."""
    name = path.rpartition("/")[2]
    if name == "package.json":
        return _split_package(text)
    product, tests, done = "", "", 0
    for start, end in _rust_tests(text) if name.endswith(".rs") else _sections(text, _SECTIONS[name]):
        product, tests, done = product + text[done:start], f"{tests}{text[start:end].strip()}\n", end
    return product + text[done:], tests


def with_tests_of(path: str, text: str, other: str) -> str:
    """The product of one version of the file, with the tests of another."""
    (product, own), wanted = split(path, text), split(path, other)[1]
    if own == wanted:
        return text
    if not path.endswith(".json"):
        return f"{product.rstrip()}\n\n{wanted}"
    manifest, tests = json.loads(product), json.loads(wanted or "{}")
    return json.dumps(manifest | tests | {"scripts": manifest["scripts"] | tests.get("scripts", {})}, indent=2)


def _split_package(text: str) -> tuple[str, str]:
    manifest = parsed("package.json", text)
    scripts = manifest["scripts"] if isinstance(manifest.get("scripts"), dict) else {}
    tests = {key: manifest.pop(key) for key in _RUNNER_KEYS if key in manifest}
    if own := {name: scripts.pop(name) for name in list(scripts) if "test" in name}:
        tests["scripts"] = own
    return json.dumps(manifest | {"scripts": scripts}), json.dumps(tests, sort_keys=True) if tests else ""


def _sections(text: str, wanted: str) -> Iterator[tuple[int, int]]:
    headers = list(_HEADER.finditer(text))
    for header, end in zip(headers, [*(header.start() for header in headers[1:]), len(text)], strict=False):
        if re.fullmatch(wanted, re.sub("['\" ]", "", header[1])):
            yield header.start(), end


@lru_cache(maxsize=64)
def _rust_tests(text: str) -> list[tuple[int, int]]:
    """The top-level items that only tests are built with, each with all of its attributes."""
    if not _TEST_ITEM.search(text):
        return []
    from pygments.lexers.rust import RustLexer
    from pygments.token import Punctuation, is_token_subtype

    spans, depth, item_start = [], 0, 0
    for offset, kind, token in RustLexer().get_tokens_unprocessed(text):
        if is_token_subtype(kind, Punctuation):
            depth += (token in "{[(") - (token in "}])")
            if depth == 0 and token in "};":
                head = text[item_start:offset]
                if (mark := _TEST_ITEM.search(head)) and not re.search(r"\b(mod|fn|impl) \w.*\{", head[: mark.start()]):
                    spans.append((item_start + _start_of_attributes(head, mark.start()), offset + 1))
                item_start = offset + 1
    # `use a::{b};` ends after its brace.
    return [(start, end + text.startswith(";", end)) for start, end in spans]


def _start_of_attributes(head: str, at: int) -> int:
    above = re.search(r"(?:^(?:#\[|///).*\n)*\Z", head[:at], re.MULTILINE)
    return above.start() if above else at
