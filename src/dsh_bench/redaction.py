"""Keeps secrets out of everything that is stored, shown or sent to a judge."""

import base64
import json
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from copy import copy
from functools import partial
from itertools import zip_longest
from urllib.parse import quote

from dsh_bench.i18n import AnyText, rewrite
from dsh_bench.reasons import Reason

MARK = "[REDACTED]"
_SHORTEST_SECRET = 6
_SHORTEST_CUT_PIECE = 80
_FLAGS = re.IGNORECASE | re.ASCII

_SECRET_NAME = re.compile(
    r"(^|_)(API_?KEY|KEYS?|TOKEN|SECRETS?|PASSWORD|PASSWD|PASS|PASSPHRASE|CREDENTIALS?|AUTH|AUTHORIZATION|COOKIE|PAT|DSN)"
    r"($|_)|(PASSWORD|TOKEN|SECRET|APIKEY|SSHPASS|_PWD)$",
    re.IGNORECASE,
)
_SECRET_KEYS = frozenset(
    "apikey authorization authtoken accesstoken refreshtoken token password passwd secret clientsecret privatekey "
    "cookie setcookie".split()
)
_KEY_WORD = r"(?:(?:api|access|private|secret)[_-]?key|token|passw(?:or)?d|passphrase|secret|authorization|cookie)"
_SECRET_ENDING = re.compile(rf"{_KEY_WORD}\Z")
_EARLIER_CUT = re.compile(r"\n\[… ([0-9]{1,18}) (?:bytes|characters) cut …\]\n")
# Each shape has a word that it cannot match without, since looking for a word is far quicker than a regex.
# What a shape captures as `keep` stays; the rest of the match is the secret.
_SHAPES = [
    (("private key",), r"-----BEGIN [A-Z ]{0,30}PRIVATE KEY-----[\s\S]*?(?:-----END [A-Z ]{0,30}PRIVATE KEY-----|\Z)"),
    (("sk-",), r"(?:(?<![a-z0-9])|(?<=\\[nrt]))sk-[\w-]{8,}"),
    (("akia",), r"(?-i:AKIA[A-Z0-9]{16})"),
    (("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_"), r"(?:gh[pousr]_|github_pat_)\w{20,}"),
    (("xox",), r"xox[abprs]-[a-z0-9-]{10,}"),
    (("eyj",), r"(?-i:(?<![\w-])eyJ[\w-]{8,}+\.eyJ[\w-]{8,}+\.[\w-]+)"),
    (("bearer",), r"(?P<keep>\bBearer +)[\w.~+/=-]{6,}"),
    (("basic",), r"(?P<keep>authorization\\?[\"']? ?[:=] ?\\?[\"']?Basic +)[\w+/=]+"),
    (("://",), r"(?P<keep>://[^\s/:@]{0,200}:)[^\s/@]{1,500}(?=@)"),
    (("://",), r"(?P<keep>https?://)[\w%.~+=-]{8,500}(?=@)"),
]
_SECRET_WORDS = ("key", "token", "pass", "secret", "auth", "cookie", "pat", "pwd", "dsn", "credential")
_SECRET_FLAG = rf"--(?:[\w-]{{0,30}}(?:{_KEY_WORD}|[_-]key|[_-]pat)|key|pat|auth)"
_NO_VALUE = r"(?![-$<\[{(!/]|\.{1,2}/)"  # Another flag, a template, an expression or a path.
_SHAPES += [
    # A flag and its value: on a command line, or as two items of a JSON or YAML list.
    (
        ("--",),
        rf"(?P<keep>(?<![\w-]){_SECRET_FLAG}"
        rf"(?:=|\\?[\"']?(?: {{1,2}}|,\s{{0,80}}|[ \t]*\r?\n\s{{0,80}}- +))\\?[\"']?){_NO_VALUE}[^\s\"'\\,;\]]{{6,}}",
    ),
    (
        ("key=", "auth=", "sig=", "signature="),
        rf"(?P<keep>[?&](?:\w{{1,30}}[_-]?)??(?:key|auth|sig|signature)=){_NO_VALUE}[\w%.~+/=-]{{6,}}",
    ),
]
_SETTING = r"(?P<keep>{name}\\?[\"']?[ \t]{{0,8}}[:=][ \t]{{0,8}}\\?[\"']?)"
# Names that hold a secret in an agent's configuration, though in the code that it writes they often don't.
_CONFIGURATION_SHAPES = [
    _SETTING.format(name=r"(?-i:(?<![A-Z0-9_])(?:[A-Z0-9_]{1,60}_(?:KEY|PAT|PWD|PASS|DSN|AUTH|CREDENTIALS?)|SSHPASS))")
    + _NO_VALUE
    + r"(?![=]|[\w.]{1,200}[(\[]|process\.env)[^\s\"'\\,;})\]]+",
    _SETTING.format(name=r"(?:key|pat|pwd|pass|auth|credentials?)") + r"(?=[\w+/=-]{0,200}[0-9])[\w+/=-]{16,}",
]
_MAY_BE_A_WORD = "(?#word)"
_NOT_A_WORD = r"(?![a-z]{1,5}(?![^\s\"'\\,;.})]))(?!(?<=: )[a-z]{1,20}[,;.]? [a-z])"
_ASSIGNED = (
    r"(?P<keep>{names}\\?[\"']?[ \t]{{0,8}}[:=][ \t]{{0,8}}\\?[\"']?)"
    # Code such as `token = read(x)` or `token: str` holds no secret, and redacting it would spoil diffs.
    r"(?!(?:str|string|int|bool|bytes|none|null|true|false|bearer|basic)\b|[=$<\[{{(!]|[\w.]{{1,200}}[(\[])"
    + _MAY_BE_A_WORD
    + r"[^\s\"'\\,;}})]+"
)


def is_secret_name(name: str) -> bool:
    """Tell whether an environment variable is named like a secret."""
    return _SECRET_NAME.search(name) is not None


class Redactor:
    """Replaces known secret values, the usual token shapes, and values assigned to secret keys."""

    def __init__(self, secrets: Iterable[str] = (), keys: Iterable[str] = (), paths: Iterable[str] = ()) -> None:
        """Add the user's own secrets and secret keys to the usual ones.

        `paths` are dotted paths inside a tool call's arguments, where `*` stands for one segment.
        """
        keys = [letters for key in keys if (letters := _letters(key))]
        self._keys = _SECRET_KEYS.union(keys)
        self._paths = [path.lower().split(".") for path in paths]
        forms = {form for secret in secrets if len(secret) >= _SHORTEST_SECRET for form in _spellings(secret)}
        self._secrets = sorted(forms, key=len, reverse=True)
        self._shapes = [
            *_SHAPES,
            (("key", "token", "pass", "secret", "authorization", "cookie"), _assigned(_KEY_WORD)),
        ]
        self._shapes += [(("",), _assigned(r"\b" + "[_ -]?".join(key))) for key in keys]

    def for_configuration(self) -> "Redactor":
        """Return a stricter redactor, for the settings and files that make up an agent."""
        strict = copy(self)
        # A prompt's "password: never type it" or a "token = 'END'" is no secret, and must stay whole to be rerun.
        shapes = [(words, shape.replace(_MAY_BE_A_WORD, _NOT_A_WORD)) for words, shape in self._shapes]
        strict._shapes = [*shapes, *((_SECRET_WORDS, shape) for shape in _CONFIGURATION_SHAPES)]
        return strict

    def without_shapes(self) -> "Redactor":
        """Return a quick redactor for other people's code, which finds only the secrets that are known."""
        quick = copy(self)
        quick._shapes = []
        return quick

    def secrets_in(self, text: str) -> list[str]:
        """Find the values in a text that have a secret's shape, and are too unusual to be ordinary words."""
        matches = (match for _words, shape in self._shapes for match in re.finditer(shape, text, _FLAGS))
        values = (match[0].removeprefix(match.groupdict().get("keep", "")) for match in matches)
        return [value for value in values if len(value) >= 12 or not value.isalpha()]

    def __call__(self, text: AnyText) -> AnyText:
        return rewrite(text, self._clean)

    def _clean(self, text: str) -> str:
        text = text.encode(errors="replace").decode()  # A lone surrogate could not be stored.
        for secret in self._secrets:
            text = text.replace(secret, MARK)
        lowered = text.lower()
        for words, shape in self._shapes:
            if any(word in lowered for word in words):
                text = re.sub(shape, _mask, text, flags=_FLAGS)
        return text

    def json(self, text: str) -> str:
        """Redact JSON text value by value, so that escapes hide nothing and the result still parses."""
        try:
            value = json.loads(text)
            clean = self._value(value, [])
        except (ValueError, RecursionError):
            return self(text)
        # The text is searched too: of two values under one key, parsing shows only the last.
        return text if clean == value and self(text) == text else json.dumps(clean, ensure_ascii=False)

    def _value(self, value: object, path: list[str]) -> object:
        key = _letters(path[-1]) if path else ""
        named = key in self._keys or (isinstance(value, str) and _SECRET_ENDING.search(key))
        if named or any(
            len(p) == len(path) and all(a in ("*", b) for a, b in zip(p, path, strict=True)) for p in self._paths
        ):
            return MARK
        if isinstance(value, dict):
            return {self(key): self._value(item, [*path, key.lower()]) for key, item in value.items()}
        if isinstance(value, list):
            return [self._value(item, [*path, str(index)]) for index, item in enumerate(value)]
        if isinstance(value, str):
            return self(value)
        return MARK if str(value) in self._secrets else value

    def clip(self, text: AnyText, limit: int) -> AnyText:
        """Redact, then cut: the other order could leave half of a secret."""
        return clip(self(text), limit)


def secret_arguments(words: Sequence[str]) -> Iterator[str]:
    """Yield the whole value of each flag such as --api-key, whatever characters it holds."""
    for word, following in zip_longest(words, words[1:], fillvalue=""):
        flag, equals, value = word.partition("=")
        value = value if equals else following
        if re.fullmatch(_SECRET_FLAG, flag, _FLAGS) and not (value.startswith(("--", "$")) or os.path.exists(value)):
            yield value


def clip(text: AnyText, limit: int) -> AnyText:
    """Keep the head and the tail, and mark the cut. Of a reason, only the longest pieces of outside text are cut."""
    if len(text) <= limit:
        return text
    if not isinstance(text, Reason):
        return rewrite(text, partial(_clip, limit=limit))
    lengths = sorted(map(len, text.pieces))
    room = limit - (len(text) - sum(lengths))
    while len(lengths) > 1 and lengths[0] <= room // len(lengths):  # It fits in an equal share, and stays whole.
        room -= lengths.pop(0)
    return text.map_pieces(partial(_clip, limit=max(room // max(len(lengths), 1), _SHORTEST_CUT_PIECE)))


def _clip(text: str, limit: int) -> str:
    if len(text) <= limit:
        return text
    half = max(limit // 2, 1)
    earlier = _EARLIER_CUT.finditer(text, half, len(text) - half)
    count = len(text) - 2 * half + sum(int(cut[1]) - len(cut[0]) for cut in earlier)
    return f"{text[:half]}\n[… {count} characters cut …]\n{text[-half:]}"


def was_cut(text: str) -> bool:
    return _EARLIER_CUT.search(text) is not None or text == "[… cut …]"


def _letters(key: str) -> str:
    return re.sub("[^a-z0-9]", "", key.lower())


def _assigned(names: str) -> str:
    return _ASSIGNED.format(names=names)


def _mask(match: re.Match[str]) -> str:
    return match.groupdict().get("keep", "") + MARK


def _spellings(secret: str) -> set[str]:
    data = secret.encode(errors="replace")
    # Base64 works on groups of three bytes, and what lies around the secret changes the first and the last group.
    groups = [rest[: len(rest) // 3 * 3] for rest in (data, data[1:], data[2:])]
    encoded = {base64.b64encode(whole).decode() for whole in groups if len(whole) >= _SHORTEST_SECRET}
    return {data.decode(), json.dumps(secret)[1:-1], quote(data, safe=""), *encoded}
