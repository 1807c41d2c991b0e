"""Splits and joins files that hold both product and tests: Rust sources, and manifests with a runner's settings."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

from dsh_bench.files.manifests import parse_manifest

PYTEST_SECTIONS = {"pyproject.toml": r"tool\.pytest\b.*", "setup.cfg": r"tool:pytest", "tox.ini": r"pytest"}
_SECTIONS = PYTEST_SECTIONS | {"Cargo.toml": r"(target\..*\.)?dev-dependencies\b.*|\[test\]"}
_HEADER = re.compile(r"^\[(\[?[^\[\]\n]+\]?)\][ \t]*(?:[#;].*)?\r?$", re.MULTILINE)
_RUNNER_KEYS = ("jest", "mocha", "vitest")

_RUST_NOT_CODE = re.compile(
    r"""//.*                                                       # a line comment
      | /\* (?s: /\*.*?\*/ | (?!\*/). )*+ \*/                      # a block comment, perhaps with others inside
      | \b[bc]?r(\#*)" (?s:.*?) "\1                                # a raw string
      | " (?s: \\. | [^"\\] )*+ "                                  # a string
      | ' (?: \\.[^'\n]* | [^'\\] ) '                              # a character, but not a lifetime
    """,
    re.VERBOSE,
)
_RUST_ATTRIBUTES = re.compile(r"(?:\s*#!?\[(?:[^\[\]]|\[[^\[\]]*\])*\])*")
_RUST_FOR_TESTS = re.compile(r"#\[\s*(cfg\(\s*(all\(([^()]*,)?\s*)?test\s*[,)]|(\w+::)*test\s*[\](])")
_RUST_ENDS_WITH_SEMICOLON = re.compile(r"\s*(pub(\(.*?\))?\s+)?(use|static|type|const(?!\s+(unsafe\s+)?fn\b))\b")
_RUST_STANDARD_USE = re.compile(r"\A(?:\s|//.*\n|#!\[.*\])*(use std::[^;]+;)\Z")
_RUST_MODULE = re.compile(r"\s*(?:pub(?:\(.*?\))?\s+)?mod\s+(\w+)\s*\{")


def is_mixed(path: str) -> bool:
    return path.endswith(".rs") or path.rpartition("/")[2] in (*_SECTIONS, "package.json")


def split(path: str, text: str) -> tuple[str, str]:
    """Split a file's text into the product's part and the tests' part."""
    name = path.rpartition("/")[2]
    if name == "package.json":
        return _split_package(text)
    if name.endswith(".rs"):
        return _split_rust(text)
    return _split_sections(text, _SECTIONS[name])


def with_tests_of(path: str, text: str, other: str) -> str:
    """Return the product's part of `text`, joined with the tests of `other`, another version of the file."""
    (product, own), wanted = split(path, text), split(path, other)[1]
    if own == wanted:
        grafted = text
    elif path.endswith(".json"):
        grafted = _graft_package(product, wanted) if _package(text) else text
    elif path.endswith(".rs"):
        grafted = _graft_rust(text, other)
    else:
        grafted = f"{product.rstrip()}\n\n{wanted}"
    # TOML can spell a table without its header.
    if (
        path.endswith("pyproject.toml")
        and parse_manifest(path, text)
        and _pytest_table(grafted) != _pytest_table(other)
    ):
        return other
    return grafted


def _pytest_table(text: str) -> object:
    tools = parse_manifest("pyproject.toml", text).get("tool")
    return tools.get("pytest") if isinstance(tools, dict) else None


def _package(text: str) -> dict[str, Any]:
    return parse_manifest("package.json", text.removeprefix("\ufeff"))


def _split_package(text: str) -> tuple[str, str]:
    manifest = _package(text)
    scripts = manifest["scripts"] if isinstance(manifest.get("scripts"), dict) else {}
    tests = {key: manifest.pop(key) for key in _RUNNER_KEYS if key in manifest}
    if own := {name: scripts.pop(name) for name in sorted(scripts) if "test" in name}:
        tests["scripts"] = own
    return json.dumps(manifest | {"scripts": scripts}), json.dumps(tests) if tests else ""


def _graft_package(product: str, wanted: str) -> str:
    manifest, tests = json.loads(product), json.loads(wanted or "{}")
    return json.dumps(manifest | tests | {"scripts": manifest["scripts"] | tests.get("scripts", {})}, indent=2)


def _split_sections(text: str, wanted: str) -> tuple[str, str]:
    product, tests = "", ""
    starts = [0, *(header.start() for header in _HEADER.finditer(text)), len(text)]
    for start, end in pairwise(starts):
        header = _HEADER.match(section := text[start:end])
        if header and re.fullmatch(wanted, re.sub("['\" ]", "", header[1])):
            tests += _tidy(section)
        else:
            product += section
    return product, tests


def _tidy(tests: str) -> str:
    return tests.replace("\r\n", "\n").strip() + "\n"


class _Item(NamedTuple):
    """A piece of a Rust file, with the comments and attributes before it."""

    text: str
    is_for_tests: bool = False
    module: str = ""
    """The name in `mod name { body }`. The text ends with the opening brace; the closing one is the next item."""
    body: str = ""


def _split_rust(text: str) -> tuple[str, str]:
    product, tests = "", ""
    for item in _rust_items(text):
        if item.is_for_tests:
            tests += _tidy(item.text)
        elif item.module:
            inner_product, inner_tests = _split_rust(item.body)
            product += item.text + inner_product
            tests += f"mod {item.module} {{\n{inner_tests}}}\n" if inner_tests else ""
        else:
            product += item.text
    return product, tests


def _graft_rust(text: str, other: str) -> str:
    """Replace the tests in `text` by those of `other`, each at the end of the module that it came from."""
    others = list(_rust_items(other))
    bodies = {item.module: item.body for item in others if item.module}
    product = ""
    for item in _rust_items(text):
        if item.module:
            product += item.text + _graft_rust(item.body, bodies.get(item.module, ""))
        elif not item.is_for_tests:
            product += item.text
    imports = [found[1] for item in others if not item.is_for_tests and (found := _RUST_STANDARD_USE.search(item.text))]
    return product + "".join(f"\n{_with_imports(_tidy(item.text), imports)}" for item in others if item.is_for_tests)


def _with_imports(tests: str, imports: list[str]) -> str:
    """Add the original product's imports to a test module.

    Through `use super::*`, tests rely on what the product imports, and the agent's version need not import the same.
    """
    if not (imports and "use super::*" in tests and tests.rstrip().endswith("}")):
        return tests
    lent = "".join(f"pub {line}\n" for line in imports)
    allowed = "#[allow(unused_imports, unreachable_pub)]"
    return f"{tests.rstrip()[:-1]}{allowed}\nmod lent {{\n{lent}}}\n{allowed}\nuse self::lent::*;\n}}\n"


def _rust_items(text: str) -> Iterator[_Item]:
    """Yield a file's top-level items. Joined again, their texts and bodies are the whole text."""
    code = _RUST_NOT_CODE.sub(lambda found: " " * len(found[0]), text.replace("\ufeff", " "))
    start = 0
    for end in _rust_item_ends(code):
        keyword = _after_attributes(code, start)
        if _RUST_FOR_TESTS.search(code, start, keyword):
            # What is written about the whole file or module stays where it is.
            about_all = re.match(r"(?s).*(#!\[.*?\]|//![^\n]*\n)", text[start:keyword])
            own_start = start + (about_all.end() if about_all else 0)
            yield _Item(text[start:own_start])
            yield _Item(text[own_start:end], is_for_tests=True)
        elif module := _RUST_MODULE.match(code, keyword):
            yield _Item(text[start : module.end()], module=module[1], body=text[module.end() : end - 1])
            yield _Item(text[end - 1])
        else:
            yield _Item(text[start:end])
        start = end
    yield _Item(text[start:])


def _rust_item_ends(code: str) -> Iterator[int]:
    depth, start = 0, 0
    for mark in re.finditer(r"[][(){};]", code):
        if mark[0] in "[({":
            depth += 1
        elif mark[0] != ";":
            depth -= 1
        if depth != 0 or mark[0] not in "};":
            continue
        if mark[0] == ";" or not _RUST_ENDS_WITH_SEMICOLON.match(code, _after_attributes(code, start)):
            yield (start := mark.end())


def _after_attributes(code: str, start: int) -> int:
    attributes = _RUST_ATTRIBUTES.match(code, start)
    return attributes.end() if attributes else start
