"""Calls a judge at an OpenAI-compatible endpoint."""

import asyncio
import re
import threading
import time
from dataclasses import dataclass, field
from email.utils import mktime_tz, parsedate_tz
from typing import Any

import openai
from socksio import SOCKSError

from dsh_bench.errors import Interrupted
from dsh_bench.judge.asking import ROLE, JudgeFailure, JudgeReply
from dsh_bench.reasons import Reason
from dsh_bench.results.trace import Usage
from dsh_bench.sandbox.output import TICK_SECONDS
from dsh_bench.targets.routes import Route

_BAD_REQUEST = (400, 422)
_PERMANENT = (401, 402, 403, 404)
_BUSY = (408, 429, 500, 502, 503, 504, 529)
_ABOUT_LENGTH = re.compile(r"max_(completion_|new_)?tokens|context (length|size|window)", re.IGNORECASE)


@dataclass
class EndpointJudge:
    route: Route
    timeout_s: float
    stop: threading.Event
    _takes_temperature: bool = True
    _limit_name: str = "max_tokens"
    _refused_limits: set[int] = field(default_factory=set)

    def __call__(self, prompt: str, max_tokens: int) -> JudgeReply:
        return asyncio.run(self._within_deadline(prompt, max_tokens))

    async def _within_deadline(self, prompt: str, max_tokens: int) -> JudgeReply:
        """Make a request within `timeout_s` in all. The client's timeout is for each read, so keep-alives reset it."""
        request = asyncio.create_task(self._request(prompt, max_tokens))
        await asyncio.sleep(0)  # Loading the client is not the endpoint's time.
        deadline = time.monotonic() + self.timeout_s
        while not request.done():
            if self.stop.is_set():
                raise Interrupted
            if time.monotonic() > deadline:
                raise JudgeFailure(Reason("judge-timed-out", seconds=f"{self.timeout_s:g}"))
            await asyncio.wait([request], timeout=TICK_SECONDS)
        return request.result()

    async def _request(self, prompt: str, max_tokens: int) -> JudgeReply:
        """Make a request. A setting that the endpoint refuses is given up, for this request and all later ones."""
        async with self._client() as client:
            refused: list[dict[str, Any]] = []
            while True:
                settings = self._settings(max_tokens)
                try:
                    return await self._completion(client, prompt, settings)
                except openai.APIStatusError as error:
                    refused.append(settings)
                    if error.status_code in _BAD_REQUEST:
                        self._drop_refused_setting(error.message, settings, max_tokens)
                    if error.status_code not in _BAD_REQUEST or self._settings(max_tokens) in refused:
                        raise _failure(error) from None

    def _client(self) -> openai.AsyncOpenAI:
        try:
            return openai.AsyncOpenAI(
                base_url=self.route.base_url, api_key=self.route.key or "none", max_retries=0, timeout=None
            )
        except Exception as error:  # The HTTP library under the client has no one class for a bad setting.
            raise JudgeFailure(Reason("judge-client-failed", problem=error), permanent=True) from None

    def _settings(self, max_tokens: int) -> dict[str, Any]:
        settings = {"temperature": 0} if self._takes_temperature else {}
        return settings if max_tokens in self._refused_limits else settings | {self._limit_name: max_tokens}

    def _drop_refused_setting(self, message: str, sent: dict[str, Any], max_tokens: int) -> None:
        """Drop or rename the setting that the endpoint's error message is about."""
        if "temperature" in sent and "temperature" in message.lower():
            self._takes_temperature = False
        elif "max_tokens" in sent and "max_completion_tokens" in message:  # OpenAI's reasoning models.
            self._limit_name = "max_completion_tokens"
        elif _ABOUT_LENGTH.search(message):  # With no limit, it gives as much room as it has.
            self._refused_limits.add(max_tokens)

    async def _completion(self, client: openai.AsyncOpenAI, prompt: str, settings: dict[str, Any]) -> JudgeReply:
        try:
            completion = await client.chat.completions.create(
                model=self.route.model or "",
                messages=[{"role": "system", "content": ROLE}, {"role": "user", "content": prompt}],
                **settings,
            )
            used, choice = completion.usage, completion.choices[0]
            usage = Usage(input_tokens=used.prompt_tokens, output_tokens=used.completion_tokens) if used else None
            return JudgeReply(str(choice.message.content or ""), usage, choice.finish_reason == "length")
        except openai.APIStatusError:
            raise
        except (openai.OpenAIError, SOCKSError) as error:
            raise JudgeFailure(Reason.text(f"{error} {error.__cause__ or ''}".strip())) from None
        except (AttributeError, LookupError, TypeError, ValueError):
            raise JudgeFailure(Reason("judge-bad-reply")) from None


def _failure(error: openai.APIStatusError) -> JudgeFailure:
    asked = error.response.headers.get("retry-after", "") if error.status_code in _BUSY else ""
    return JudgeFailure(
        Reason.text(error.message), permanent=error.status_code in _PERMANENT, retry_after_s=_retry_after_seconds(asked)
    )


def _retry_after_seconds(retry_after: str) -> float | None:
    """Return the wait that a `Retry-After` header asks for, which it gives either in seconds or as a date."""
    if re.fullmatch(r"[0-9]+(\.[0-9]+)?", retry_after):
        return float(retry_after)
    try:
        date = parsedate_tz(retry_after)
        return mktime_tz(date) - time.time() if date else None
    except (ValueError, OverflowError):
        return None
