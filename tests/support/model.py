"""A scripted OpenAI-compatible endpoint on loopback, standing in for the background model."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

QUIET = {
    "tidy": {"retire": []},
    "generate": {"action": "NO_UPDATE"},
    "critic": {"flag": False},
    "analyze": {"summary": "", "memories": []},
}


class Request:
    def __init__(self, path, headers, body):
        self.path, self.headers, self.body = path, headers, body
        self.system, self.text = body["messages"][0]["content"], body["messages"][-1]["content"]
        marks = {"NO_UPDATE": "generate", '"flag"': "critic", '"retire"': "tidy", '"memories"': "analyze"}
        self.purpose = next((name for mark, name in marks.items() if mark in self.system), "other")


class Raw:
    """A reply that writes the HTTP response itself: `write(handler)`."""

    def __init__(self, write):
        self.write = write


def status(code, body="{}"):
    return Raw(lambda handler: handler.send(body, code))


class ModelServer:
    """`script(purpose, *replies)` answers in order, then quietly.

    A reply is a dict, the content as text, a Raw, or a function from the Request to one of those.
    """

    def __init__(self):
        self.requests, self._scripts, self._always, self.closing = [], {}, {}, threading.Event()
        server = self

        class Handler(BaseHTTPRequestHandler):
            def log_message(self, *arguments):
                pass

            def send(self, text, code=200):
                self.send_response(code)
                self.send_header("Content-Type", "application/json")
                self.send_header("Content-Length", str(len(text.encode())))
                self.end_headers()
                self.wfile.write(text.encode())

            def do_POST(self):
                body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
                request = Request(self.path, self.headers, body)
                server.requests.append(request)
                try:
                    server._answer(request, self)
                except ConnectionError:
                    pass  # The caller gave up, as some tests want it to.

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._http.server_port}/v1"
        threading.Thread(target=self._http.serve_forever, args=(0.05,), daemon=True).start()

    def script(self, purpose, *replies):
        self._scripts.setdefault(purpose, []).extend(replies)

    def always(self, purpose, reply):
        self._always[purpose] = reply

    def calls(self, purpose):
        return [request for request in self.requests if request.purpose == purpose]

    def close(self):
        self.closing.set()
        self._http.shutdown()
        self._http.server_close()

    def _answer(self, request, handler):
        scripted = self._scripts.get(request.purpose)
        reply = scripted.pop(0) if scripted else (QUIET | self._always).get(request.purpose, {"ok": True})
        reply = reply(request) if callable(reply) else reply
        if isinstance(reply, Raw):
            return reply.write(handler)
        message = {"role": "assistant", "content": reply if isinstance(reply, str) else json.dumps(reply)}
        usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
        handler.send(json.dumps({"choices": [{"message": message, "finish_reason": "stop"}], "usage": usage}))
