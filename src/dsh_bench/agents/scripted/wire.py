"""Reads requests and writes replies in the two protocols that DSH speaks: Anthropic Messages and OpenAI chat."""

import json
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True)
class Request:
    path: str
    key: str
    body: dict[str, Any]

    @property
    def is_anthropic(self) -> bool:
        return self.path.endswith("/messages")

    @property
    def step(self) -> int:
        """How many replies this conversation has had."""
        return sum(message["role"] == "assistant" for message in self.body["messages"])

    @property
    def task(self) -> str:
        """The first thing that the user said."""
        content = next(message["content"] for message in self.body["messages"] if message["role"] == "user")
        return str(content if isinstance(content, str) else content[0]["text"])

    @property
    def tools(self) -> dict[str, list[str]]:
        """The parameters of each tool on offer."""
        offered = [tool.get("function", tool) for tool in self.body.get("tools") or ()]
        return {t["name"]: list((t.get("input_schema") or t["parameters"]).get("properties", ())) for t in offered}


@dataclass(frozen=True)
class Reply:
    text: str = ""
    calls: list[tuple[str, dict[str, Any] | str]] = field(default_factory=list)
    """Each tool's name and arguments. Text is sent as it is, whether JSON or not."""
    status: int = 200
    """The HTTP status. For any but 200, `text` is the error message."""
    out_of_tokens: bool = False
    headers: dict[str, str] = field(default_factory=dict)
    """The HTTP headers to send with an error."""
    has_usage: bool = True


def stream(request: Request, reply: Reply) -> Iterator[str]:
    """Yield the reply as server-sent events."""
    if request.is_anthropic:
        yield from (f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in _anthropic(request, reply))
    else:
        chunk = completion(request, reply, "delta") | {"object": "chat.completion.chunk"}
        yield from (f"data: {json.dumps(chunk)}\n\n", "data: [DONE]\n\n")


def completion(request: Request, reply: Reply, key: str = "message") -> dict[str, Any]:
    """Return the reply as an OpenAI chat completion."""
    message: dict[str, Any] = {"role": "assistant", "content": reply.text}
    if reply.calls:
        message["tool_calls"] = [
            {
                "index": index,
                "id": f"call_{request.step}_{index}",
                "type": "function",
                "function": {"name": name, "arguments": _as_json(arguments)},
            }
            for index, (name, arguments) in enumerate(reply.calls)
        ]
    read, written = _tokens(request, reply)
    finish = "length" if reply.out_of_tokens else "tool_calls" if reply.calls else "stop"
    usage = {"prompt_tokens": read, "completion_tokens": written, "total_tokens": read + written}
    return {
        "id": "scripted",
        "object": "chat.completion",
        "created": 0,
        "model": request.body["model"],
        "choices": [{"index": 0, key: message, "finish_reason": finish}],
        **({"usage": usage} if reply.has_usage else {}),
    }


def _anthropic(request: Request, reply: Reply) -> Iterator[dict[str, Any]]:
    read, written = _tokens(request, reply) if reply.has_usage else (0, 0)
    message = {"id": "scripted", "role": "assistant", "model": request.body["model"], "content": []}
    yield {"type": "message_start", "message": message | {"usage": {"input_tokens": read, "output_tokens": 0}}}
    blocks: list[tuple[dict[str, Any], dict[str, Any]]] = []
    if reply.text:
        blocks.append(({"type": "text", "text": ""}, {"type": "text_delta", "text": reply.text}))
    for index, (name, arguments) in enumerate(reply.calls):
        start = {"type": "tool_use", "id": f"call_{request.step}_{index}", "name": name, "input": {}}
        blocks.append((start, {"type": "input_json_delta", "partial_json": _as_json(arguments)}))
    for index, (start, delta) in enumerate(blocks):
        yield {"type": "content_block_start", "index": index, "content_block": start}
        yield {"type": "content_block_delta", "index": index, "delta": delta}
        yield {"type": "content_block_stop", "index": index}
    reason = "max_tokens" if reply.out_of_tokens else "tool_use" if reply.calls else "end_turn"
    yield {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": {"output_tokens": written}}
    yield {"type": "message_stop"}


def _as_json(arguments: dict[str, Any] | str) -> str:
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def _tokens(request: Request, reply: Reply) -> tuple[int, int]:
    """Estimate the input and output tokens, at four characters each."""
    return len(json.dumps(request.body)) // 4, 1 + (len(reply.text) + len(json.dumps(reply.calls))) // 4
