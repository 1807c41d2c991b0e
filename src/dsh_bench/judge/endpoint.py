"""A judge at an OpenAI-compatible endpoint."""

import asyncio
import threading
import time
from dataclasses import dataclass
from typing import Any

from dsh_bench.errors import Interrupted
from dsh_bench.judge.asking import ROLE, JudgeFailure
from dsh_bench.results.trace import Usage
from dsh_bench.sandbox.output import TICK_SECONDS
from dsh_bench.targets.routes import Route


@dataclass
class EndpointJudge:
    route: Route
    timeout_s: float
    stop: threading.Event
    takes_max_tokens: bool = True

    def __call__(self, prompt: str, max_tokens: int) -> tuple[str, Usage | None]:
        return asyncio.run(self._within_deadline(prompt, max_tokens))

    async def _within_deadline(self, prompt: str, max_tokens: int) -> tuple[str, Usage | None]:
        """The client's own timeout is for each read, which keep-alives reset for ever."""
        request = asyncio.create_task(self._request(prompt, max_tokens))
        await asyncio.sleep(0)  # Loading the client is not the endpoint's time.
        deadline = time.monotonic() + self.timeout_s
        while not request.done():
            if self.stop.is_set():
                raise Interrupted
            if time.monotonic() > deadline:
                raise JudgeFailure(f"no reply within {self.timeout_s:g} s")
            await asyncio.wait([request], timeout=TICK_SECONDS)
        return request.result()

    async def _request(self, prompt: str, max_tokens: int) -> tuple[str, Usage | None]:
        import openai

        bounds: dict[str, Any] = {"max_tokens": max_tokens, "temperature": 0}
        try:
            async with openai.AsyncOpenAI(
                base_url=self.route.base_url, api_key=self.route.key or "none", max_retries=0
            ) as client:
                completion = await client.chat.completions.create(
                    model=self.route.model or "",
                    messages=[{"role": "system", "content": ROLE}, {"role": "user", "content": prompt}],
                    **(bounds if self.takes_max_tokens else {"max_completion_tokens": max_tokens}),
                )
            used = completion.usage
            usage = Usage(input_tokens=used.prompt_tokens, output_tokens=used.completion_tokens) if used else None
            return str(completion.choices[0].message.content or ""), usage
        except openai.APIStatusError as error:
            if "max_completion_tokens" in error.message:  # OpenAI's reasoning models take neither of the others.
                self.takes_max_tokens = False
            raise JudgeFailure(error.message, lasting=error.status_code in (401, 402, 403, 404)) from None
        except openai.OpenAIError as error:
            raise JudgeFailure(str(error)) from None
        except (AttributeError, LookupError, TypeError, ValueError):
            raise JudgeFailure("the reply is not a chat completion") from None
