"""Older formats, brought up to today's as they are read. The files themselves are never rewritten."""

import re
from collections.abc import Iterator
from typing import Any

from dsh_bench.results.snapshot import ENV, HOME, PATCH, PERSONA, WORKING_FOLDER, Part, Snapshot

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


def from_version_1(card: dict[str, Any]) -> dict[str, Any]:
    for case in card["cases"]:
        for trial in case.get("trials", ()):
            _add_timeout(trial)
    return card | {"version": 2, "setup": _setup(card["setup"])}


def journal_line(line: dict[str, Any]) -> dict[str, Any]:
    """A resumed run's journal can hold lines of both versions."""
    _add_timeout(line["trial"])
    if line.get("setup") and "snapshot" not in line["setup"]:
        line["setup"] = _setup(line["setup"])
    return line


def _add_timeout(trial: dict[str, Any]) -> None:
    if match := re.fullmatch(r"the agent timed out after (\S+) s", trial.get("agentFailure") or ""):
        trial.setdefault("timedOutAfterSeconds", float(match[1]))


def _setup(old: dict[str, Any]) -> dict[str, Any]:
    """Version 1 had a field for each setting, the texts of the persona and patches, and one hash for other files."""
    files = {f"{PATCH}{index}]": file for index, file in enumerate(old.get("patches", ()))}
    if old.get("persona"):
        files[PERSONA] = old["persona"]
    parts = [Part(name=name, kind="file", digest=file["hash"], path=file["path"]) for name, file in files.items()]
    snapshot = Snapshot(parts=(*_settings(old), *parts, *_summaries(old)))
    return old | {"snapshot": snapshot, "texts": {file["hash"]: file["content"] for file in files.values()}}


def _settings(old: dict[str, Any]) -> Iterator[Part]:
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


def _summaries(old: dict[str, Any]) -> Iterator[Part]:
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
