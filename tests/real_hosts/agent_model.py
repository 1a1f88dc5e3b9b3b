"""The model that the hosts talk to: Anthropic Messages for Claude Code, OpenAI Chat Completions for pi.

A prompt such as `Fix it. [[Bash {"command": "ls"}]]` gets that tool call as its answer. Anything else gets the next
of `replies`, or `Mock reply N.`.
"""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

DIRECTIVE = re.compile(r"\[\[(\w+) (\{.*?\})\]\]", re.S)


def text_of(message):
    content = message.get("content") or ""
    if isinstance(content, str):
        return content
    return "\n".join(block.get("text") or text_of(block) for block in content)


def request_text(body):
    return "\n".join(map(text_of, [{"content": body.get("system")}, *body["messages"]]))


def _has_block(message, kind):
    content = message.get("content")
    return isinstance(content, list) and any(block.get("type") == kind for block in content)


def _next_call(messages):
    done = 0
    for message in reversed(messages):
        if message["role"] == "tool" or _has_block(message, "tool_result"):
            done += 1
        elif message["role"] == "assistant" and not (message.get("tool_calls") or _has_block(message, "tool_use")):
            break  # The last turn's final answer.
        elif message["role"] == "user" and (calls := DIRECTIVE.findall(text_of(message))):
            return calls[done] if done < len(calls) else None
    return None


def _anthropic(body, reply, number):
    """The whole message, and the events that stream it."""
    if isinstance(reply, str):
        start, delta, stop = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}, "end_turn"
        block = start | {"text": reply}
    else:
        start, stop = {"type": "tool_use", "id": f"toolu_{number:04}", "name": reply[0], "input": {}}, "tool_use"
        block, delta = start | {"input": json.loads(reply[1])}, {"type": "input_json_delta", "partial_json": reply[1]}
    message = {"id": f"msg_{number:04}", "type": "message", "role": "assistant", "model": body["model"]}
    message |= {"content": [], "stop_reason": None, "usage": {"input_tokens": 100, "output_tokens": 10}}
    events = [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": start},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": stop}, "usage": {"output_tokens": 10}},
        {"type": "message_stop"},
    ]
    stream = "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)
    return stream if body.get("stream") else json.dumps(message | {"content": [block], "stop_reason": stop})


def _openai(body, reply, number):
    if isinstance(reply, str):
        delta, stop = {"content": reply}, "stop"
    else:
        function = {"name": reply[0], "arguments": reply[1]}
        call = {"index": 0, "id": f"call_{number:04}", "type": "function", "function": function}
        delta, stop = {"tool_calls": [call]}, "tool_calls"
    chunk = {"id": f"chatcmpl-{number}", "object": "chat.completion.chunk", "model": body["model"]}
    chunk["choices"] = [{"index": 0, "delta": {"role": "assistant", **delta}, "finish_reason": stop}]
    chunk["usage"] = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
    return f"data: {json.dumps(chunk)}\n\ndata: [DONE]\n\n"


class AgentModel:
    """`turns` holds the agent's own requests. `side_jobs` holds those without tools, such as titles and summaries."""

    def __init__(self):
        self.turns, self.side_jobs, self.replies = [], [], []
        self.side_reply = lambda body: "Mock summary."
        model = self

        class Handler(BaseHTTPRequestHandler):
            def log_message(self, *arguments):
                pass

            def send(self, text, kind="application/json", code=200):
                self.send_response(code)
                self.send_header("Content-Type", kind)
                self.send_header("Content-Length", str(len(text.encode())))
                self.end_headers()
                self.wfile.write(text.encode())

            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                endpoint = self.path.partition("?")[0].rpartition("/")[2]
                if endpoint == "count_tokens":
                    return self.send('{"input_tokens": 100}')
                if not (build := {"messages": _anthropic, "completions": _openai}.get(endpoint)):
                    return self.send("{}", code=404)
                text = build(body, model._reply(body), len(model.turns) + len(model.side_jobs))
                self.send(text, "text/event-stream" if body.get("stream") else "application/json")

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        threading.Thread(target=self._http.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self._http.shutdown()
        self._http.server_close()

    def _reply(self, body):
        if not body.get("tools"):
            self.side_jobs.append(body)
            return self.side_reply(body)
        self.turns.append(body)
        return _next_call(body["messages"]) or (
            self.replies.pop(0) if self.replies else f"Mock reply {len(self.turns)}."
        )
