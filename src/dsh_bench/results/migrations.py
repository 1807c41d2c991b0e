"""Upgrades what older releases stored, as it is read. The files themselves are never rewritten."""

import re
from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from dsh_bench.i18n import FIELD
from dsh_bench.reason_codes import TEMPLATES
from dsh_bench.reasons import COMPOSED
from dsh_bench.results.record import VERSION, StoredReason
from dsh_bench.results.snapshot import ENV, HOME, PATCH, PERSONA, WORKING_FOLDER, Part, Snapshot

Json = dict[str, Any]

DAMAGE = (LookupError, TypeError, AttributeError, ValueError, RecursionError)
"""What reading and upgrading raise for a file that has another shape."""

_CODES = {template: code for code, template in TEMPLATES.items()} | {
    # `regrade` acts on these two, so they must be found even after their wording has changed.
    "the files that .gitignore covers are not stored": "ignored-not-stored",
    "changes inside .git are not stored": "git-not-stored",
}
_RENAMED = {
    "command": "command",
    "profile": "profile",
    "provider": "provider",
    "baseUrl": "baseUrl",
    "model": "model",
    "effortAsked": "effort",
    "maxTokens": "maxTokens",
    "readable": "readable",
    "writable": "writable",
    "timeoutSeconds": "timeoutSeconds",
    "defaultTimeoutSeconds": "defaultTimeoutSeconds",
}


def upgrade_scorecard(card: Json) -> Json:
    for case in card["cases"]:
        for trial in case.get("trials", ()):
            _upgrade_trial(trial)
    return upgrade_head(card)


def upgrade_head(card: Json) -> Json:
    """Upgrade all of a scorecard but its trials, which are most of the work, and which an outline leaves out."""
    _add_codes(card, "stopReason")
    return card | {"version": VERSION, "setup": _setup(card["setup"]) if card["version"] == 1 else card["setup"]}


def upgrade_journal_line(line: Json) -> Json:
    """Upgrade a line if it is older. A resumed run's journal can hold lines of several formats."""
    if "version" not in line:
        _upgrade_trial(line["trial"])
        if line.get("setup") and "snapshot" not in line["setup"]:
            line["setup"] = _setup(line["setup"])
    return line


def upgrade_artifacts(artifacts: Json) -> Json:
    if "version" not in artifacts:
        _add_codes(artifacts, "altered")
        trace = artifacts.get("trace") or {}
        _add_codes(trace, "flaw")
        for entry in trace.get("entries", ()):
            if entry["kind"] == "notice" and entry.get("text", "").startswith("retrying: "):
                entry["retriedAfter"] = entry["text"].removeprefix("retrying: ")
    return artifacts


def upgrade_notes(notes: Json) -> Json:
    """Upgrade a confirmation's notes if they are older. They had the version 1 in formats 1 and 2."""
    if notes.get("version", 1) != 1:
        return notes
    _add_codes(notes, "blocked", "stopped")
    for case in notes.get("cases", {}).values():
        _add_codes(case, "obstacle")
    return notes | {"version": VERSION}


def _upgrade_trial(trial: Json) -> None:
    _add_timeout(trial)
    _add_codes(trial, "reason", "agentFailure")
    for record in (*trial.get("retries", ()), trial.get("review") or {}):
        _add_codes(record, "reason")
    for result in trial.get("assertions", ()):
        if result.get("error") or not result.get("judged"):  # Or its detail is the judge's own.
            _add_codes(result, "detail")
        for test in (result.get("tests") or {}).get("failing", ()):
            _add_codes(test, "message")


# From format 2, which stored the template of a sentence under `wording`, to format 3, which stores its code.


def _add_codes(record: Json, *keys: str) -> None:
    wording = record.pop("wording", None)
    codes: dict[str, Json | None] = {}
    for key in keys:
        value, stored = record.get(key), _item(wording, key)
        if isinstance(value, dict):
            codes |= {f"{key}.{part}": _code(text, _item(stored, part)) for part, text in value.items()}
        elif value:
            codes[key] = _code(value, stored)
    if codes := {key: code for key, code in codes.items() if code}:
        record["codes"] = codes


def _code(text: str, wording: object) -> Json | None:
    """Return the stored form of the reason that an English text stands for, or None to keep it as plain text."""
    if not wording:  # A sentence without values was its own template.
        return {"code": _CODES[text]} if text in _CODES else None
    with suppress(*DAMAGE):
        # The value that ends the text was left out of the wording.
        start = StoredReason.model_validate(_reason(wording, "")).read()
        reason = _reason(wording, text.removeprefix(start))
        return reason if StoredReason.model_validate(reason).read() == text else None
    return None


def _reason(wording: Any, last_value: str) -> Json:
    template, values = wording["cause"], wording.get("values", {})
    args = {}
    for name in FIELD.findall(template):
        value = values.get(name, last_value)
        args[name] = value if isinstance(value, str) else _reason(value, last_value)
    if template in _CODES:
        return {"code": _CODES[template], "args": args}
    return {"code": COMPOSED, "template": template, "args": args}


def _item(mapping: object, key: str) -> object:
    return mapping.get(key) if isinstance(mapping, dict) else None


# From format 1 to format 2.


def _add_timeout(trial: Json) -> None:
    if match := re.fullmatch(r"the agent timed out after (\S+) s", trial.get("agentFailure") or ""):
        trial.setdefault("timedOutAfterSeconds", float(match[1]))


def _setup(old: Json) -> Json:
    """Give a setup its snapshot. Format 1 had a field for each setting, the texts of the persona and patches,
    and one hash for other files.
    """
    files = {f"{PATCH}{index}]": file for index, file in enumerate(old.get("patches", ()))}
    if old.get("persona"):
        files[PERSONA] = old["persona"]
    parts = [Part(name=name, kind="file", digest=file["hash"], path=file["path"]) for name, file in files.items()]
    snapshot = Snapshot(parts=(*_settings(old), *parts, *_summaries(old)))
    return old | {"snapshot": snapshot, "texts": {file["hash"]: file["content"] for file in files.values()}}


def _settings(old: Json) -> Iterator[Part]:
    for key, name in _RENAMED.items():
        if value := old.get(key):
            yield Part.setting(name, value)
    if old.get("scripted"):
        yield Part.setting("script", old["target"])
    if version := old.get("dshVersion"):
        runtime = old.get("runtime") or "bundled"
        is_release = re.fullmatch(r"bundled|\d[\w.-]*", runtime)
        yield Part.setting("dsh", version, None if is_release else runtime)
    if old.get("home"):
        yield Part.setting("home", None, old["home"])
    if old.get("route") == "target":
        yield Part.setting("apiKeyEnv", old["apiKeyEnv"]) if old.get("apiKeyEnv") else Part.setting("keyless", True)


def _summaries(old: Json) -> Iterator[Part]:
    hashes = {"program": old.get("programHash"), HOME: old.get("homeHash"), WORKING_FOLDER: old.get("workdirHash")}
    hashes |= {f"plugin {path}": code for path, code in old.get("plugins", {}).items()}
    if old.get("readable") and not old.get("programHash"):
        hashes["readable files"] = ""  # Nothing was recorded of them.
    patches = "\n".join(file["content"] for file in old.get("patches", ()))
    if "serverName" in patches:
        hashes["MCP servers"] = ""
    if "baseURL" in patches and not old.get("baseUrl"):
        hashes["endpoint"] = ""
    yield from (Part(name=name, kind="summary", digest=code) for name, code in hashes.items() if code is not None)
    if names := [name for name in old.get("env", ()) if name != old.get("apiKeyEnv")]:
        yield Part(name=ENV + "*", kind="summary", digest=old.get("envHash") or "", value=tuple(names))
