"""How the generated functions reach Draftbox: one line of JSON each way, on a connection of its own."""

import json
import os
import socket
from typing import Any, Dict, List, Literal, Mapping, Optional, TypedDict


class _Block(TypedDict):
    type: Literal["text", "image", "audio", "resource_link", "resource"]


class Content(_Block, total=False):
    """One block of a tool's answer. Its type says which keys it has, and data is in base64."""

    text: str
    data: str
    mimeType: str
    uri: str
    name: str
    description: str
    resource: Dict[str, Any]


class _Answer(TypedDict):
    content: List[Content]


class Result(_Answer, total=False):
    structuredContent: Any


class ToolError(Exception):
    """A call that has no result. content is what the tool answered, if it did."""

    def __init__(self, server: str, tool: str, code: str, message: str, hint: str, content: List[Content]) -> None:
        super().__init__(server, tool, code, message, hint, content)
        self.server, self.tool, self.code = server, tool, code
        self.message, self.hint, self.content = message, hint, content

    def __str__(self) -> str:
        return f"{self.server}.{self.tool}: {self.message}\n{self.hint}".rstrip()


class ToolDenied(ToolError):
    """A rule or a person refused the call, or nobody answered. The tool did not run."""


class ToolFailed(ToolError):
    """The tool reported an error."""


class ToolServerDown(ToolError):
    """The server did not start, crashed or hung, or Draftbox is away. The tool may have run."""


_ERRORS = {
    "denied_by_policy": ToolDenied,
    "forbidden": ToolDenied,
    "secret_expired": ToolServerDown,
    "secret_failed": ToolServerDown,
    "secrets_locked": ToolServerDown,
    "tool_failed": ToolFailed,
    "tool_server_failed": ToolServerDown,
    "tool_timeout": ToolServerDown,
    "unavailable": ToolServerDown,
}


class _Omitted:
    def __repr__(self) -> str:
        return "..."


# The default of an optional argument, since None is sent as null.
_OMIT: Any = _Omitted()


def _exchange(request: Dict[str, Any]) -> Any:
    line = json.dumps(request, allow_nan=False, ensure_ascii=False).encode("utf-8", "backslashreplace") + b"\n"
    cause = "it closed the connection"
    try:
        with socket.socket(socket.AF_UNIX, socket.SOCK_STREAM) as connection:
            # A call may wait for a person, whatever the program's default timeout is.
            connection.settimeout(None)
            connection.connect(os.environ.get("DRAFTBOX_TOOLS_SOCKET") or "/run/draftbox/tools/socket")
            try:
                connection.sendall(line)
            except ConnectionError:
                pass  # A request that is too large is refused before its end.
            with connection.makefile("rb") as replies:
                return json.loads(replies.readline())
    except OSError as error:
        cause = str(error)
    except ValueError:
        pass
    hint = "The tool may or may not have run. Check that Draftbox is running, and try again."
    return {"error": {"code": "unavailable", "message": f"Draftbox did not answer: {cause}", "hint": hint}}


def text_of(content: List[Content]) -> str:
    """The text blocks, one to a line."""
    return "\n".join(block.get("text", "") for block in content if block["type"] == "text")


def call(server: str, tool: str, arguments: Optional[Mapping[str, Any]] = None) -> Result:
    """Calls a tool by its exact name, and returns the whole result."""
    reply = _exchange({"v": 1, "server": server, "tool": tool, "arguments": dict(arguments or {})})
    error = reply.get("error")
    if error:
        kind = _ERRORS.get(error["code"], ToolError)
        raise kind(server, tool, error["code"], error["message"], error.get("hint", ""), [])
    content = reply["result"]["content"] = reply["result"].get("content") or []
    if reply["result"].get("isError"):
        raise ToolFailed(server, tool, "tool_failed", text_of(content) or "the tool failed", "", content)
    result: Result = reply["result"]
    return result


def _call(server: str, tool: str, arguments: Dict[str, Any], structured: bool) -> Any:
    result = call(server, tool, {name: value for name, value in arguments.items() if value is not _OMIT})
    if not structured:
        return result["content"]
    if "structuredContent" not in result:
        message = "the tool ran, but gave no structured result as its schema promises"
        raise ToolFailed(server, tool, "tool_failed", message, "Read this error's content.", result["content"])
    return result["structuredContent"]
