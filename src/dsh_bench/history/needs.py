"""Finds what a task must say for its hidden tests to be passable, and what it must not say, by comparing words."""

import posixpath
import re
from collections.abc import Iterator
from dataclasses import dataclass

from dsh_bench.history.fix import Edit, Fix

_DEFINES = r"\b(?:def|fn|func|function|class|struct|enum|trait|type|interface)\s+(?:\([^)]*\)\s*)?{name}\b"
_ASSIGNS = r"(?m)^\s*(?:(?:let|const|var|mut)\s+)*(?:\w+,\s*)*{name}\b(?:,\s*\w+)*\s*:?=(?!=)(?!.*,$)"
_PLACEHOLDER = re.compile(r"\$?\{[^{}]*\}|%[-+#.\d]*[a-z]|\\[nt]|\n")
_WORD = re.compile(r"[\w-]+")
_LOOKS_LIKE_CODE = re.compile(r"\b[A-Za-z]\w*(?=\(\))|\b_*[a-zA-Z0-9]+_\w+|\b[a-z]+[A-Z]\w*")
_SHORTEST_LEAKED_LINE = 25
_CONTEXT_LINES = 3


@dataclass(frozen=True)
class Need:
    """A name, a text or a file that the fix brings in and the tests rely on."""

    words: str
    shown: str
    """With its signature, where it has one."""
    is_text: bool = False

    @property
    def is_private(self) -> bool:
        """Whether it is a private name: one with a leading underscore, or in Go with a small first letter."""
        is_unexported = self.shown.startswith("func ") and self.words[0].islower()
        return not self.is_text and (self.words.startswith("_") or is_unexported)


def needs(fix: Fix) -> list[Need]:
    """List the new names, texts and files that a fix's tests rely on."""
    found = [
        need
        for edit in fix.sources
        for find in (_needed_files, _needed_names, _needed_texts)
        for need in find(fix, edit)
    ]
    fullest = {need.words: need for need in sorted(found, key=lambda need: len(need.shown))}
    texts = [need.words for need in found if need.is_text]
    unique = (fullest[words] for words in dict.fromkeys(need.words for need in found))
    return [need for need in unique if not (need.is_text and _is_part_of(need.words, texts))]


def missing_from(task: str, fix: Fix) -> list[Need]:
    """List what the tests rely on and the task does not mention."""
    one_line = " ".join(task.split())
    return [need for need in needs(fix) if need.words not in one_line]


def leaks_in(task: str, fix: Fix, symptoms: str = "") -> list[str]:
    """Find lines of the fix in a task, or the inner names around it. What the failing tests print is no secret."""
    public = " ".join("\n".join([symptoms, *(edit.after for edit in fix.tests)]).split())
    public += "".join(f" {need.shown}" for need in needs(fix))
    one_line = " ".join(task.split())
    lines = (" ".join(edit.lines[index].split()) for edit in fix.sources for index in _code_lines(edit))
    quoted = [
        line
        for line in lines
        if len(line) >= _SHORTEST_LEAKED_LINE
        and line.rstrip(";{:, ") in one_line
        and line.rstrip(";{:, ") not in public
    ]
    around = "\n".join(edit.surroundings(_CONTEXT_LINES) for edit in fix.sources)
    inner = [
        name
        for name in dict.fromkeys(_LOOKS_LIKE_CODE.findall(task))
        if _has_word(around, name) and not _has_word(public, name)
    ]
    # One name says where the fault is. Several, or one that the fix makes up, say what to do.
    tells_how = len(inner) > 1 or any(not _has_word(fix.starting_code, name) for name in inner)
    return quoted + (inner if tells_how else [])


def _code_lines(edit: Edit) -> set[int]:
    return {
        line
        for kind, _value, line in edit.added_tokens
        if kind == "name" and edit.lines[line].strip() not in edit.before
    }


def _needed_files(fix: Fix, edit: Edit) -> Iterator[Need]:
    """Yield the edited file if it is new, and the tests import it or lie in it."""
    stem = posixpath.splitext(edit.path.removesuffix("/__init__.py"))[0].rpartition("/")[2]
    imports = re.compile(rf"(?m)^.*\b(import|require|from|use)\b.*\b{re.escape(stem)}\b")
    is_used = any(test.path == edit.path or imports.search(test.added_text) for test in fix.tests)
    if not edit.before and is_used and not edit.path.endswith(".go"):
        yield Need(stem, edit.path)


def _needed_names(fix: Fix, edit: Edit) -> Iterator[Need]:
    used = {value for test in fix.tests for kind, value, _line in test.added_tokens if kind == "name"}
    tests = "\n".join(test.after for test in fix.tests)
    for name in dict.fromkeys(value for kind, value, _line in edit.added_tokens if kind == "name" and value in used):
        if len(name) < 3 or not name.isidentifier() or _has_word(edit.before, name):
            continue
        if re.search(_DEFINES.format(name=name), tests) or re.search(_ASSIGNS.format(name=name), tests):
            continue
        if _has_word(fix.starting_documents, name):
            continue
        definition = re.search(rf"(?m)^.*{_DEFINES.format(name=name)}(?:\s*\([^)]*\))?.*", edit.added_text)
        if definition and not re.search(_DEFINES.format(name=name), fix.starting_code):
            yield Need(name, " ".join(definition[0].split()).partition(" {")[0].removesuffix(":"))
        elif _is_new_value(name, edit, fix) or _is_new_parameter(name, edit, fix):
            yield Need(name, name)


def _is_new_value(name: str, edit: Edit, fix: Fix) -> bool:
    """Tell whether the fix declares this constant, field or method. What it only calls or imports is someone else's."""
    declares = (
        rf"(?m)^\s*(?:\w+\s+|[\w.]+\.)*{name}\s*(?::?=(?!=)|:\s|\([^()]*\)\s*\{{|[,(]?\s*$| +[\w*\[\].]+\s*(?:$|=|//))"
    )
    lines = (
        line for line in edit.added_text.splitlines() if not re.match(r"\s*(import|from|use|return|raise)\b", line)
    )
    return not _has_word(fix.starting_code, name) and any(re.search(declares, line) for line in lines)


def _is_new_parameter(name: str, edit: Edit, fix: Fix) -> bool:
    """Tell whether the fix adds this parameter. A common word may be in use elsewhere, and still be new here."""
    is_declared = re.search(rf"(?m)(\bdef .*[(,]\s*|^\s*){name}\s*(: [^=\n]+)?=.*[,)]", edit.added_text)
    return bool(is_declared) and any(re.search(rf"\b{name}=", test.added_text) for test in fix.tests)


def _needed_texts(fix: Fix, edit: Edit) -> Iterator[Need]:
    """Yield the longest runs of words from the fix's texts that the tests have too."""
    literals = [value for test in fix.tests for kind, value, _line in test.added_tokens if kind == "text"]
    expected, whole = "\n".join(literals), {literal.strip("'\"`") for literal in literals}
    for literal in (value for kind, value, _line in edit.added_tokens if kind == "text"):
        for piece in _PLACEHOLDER.split(literal.strip("'\"`")):
            words, start = list(_WORD.finditer(piece)), 0
            while start < len(words):
                runs = (piece[words[start].start() : last.end()] for last in reversed(words[start:]))
                run = next((run for run in runs if run in expected), "")
                count = len(_WORD.findall(run))
                start += count or 1
                is_distinctive = (count > 1 and len(run) >= 10) or (len(run) > 2 and run == piece and run in whole)
                if is_distinctive and run not in fix.starting_code and run not in fix.starting_documents:
                    yield Need(" ".join(run.split()), run, is_text=True)


def _is_part_of(words: str, texts: list[str]) -> bool:
    return any(words != text and words in text for text in texts)


def _has_word(text: str, name: str) -> bool:
    return name in text and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) is not None
