"""A driver for the real Codex, in a lab's home, and the model that it talks to (OpenAI Responses)."""

import json
import shutil
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support.home import wait_for

from real_hosts.lab import Terminal

_CONFIG = """\
model = "mock-1"
model_provider = "mock"
check_for_update_on_startup = false
sandbox_mode = "danger-full-access"
analytics.enabled = false
feedback.enabled = false
features.plugins = false
[model_providers.mock]
name = "mock"
base_url = "{url}/v1"
env_key = "MOCK_KEY"
wire_api = "responses"
[projects."{project}"]
trust_level = "trusted"
"""


def shell(command, **options):
    """A reply that runs this command."""
    return {"type": "function_call", "name": "exec_command", "arguments": json.dumps({"cmd": command, **options})}


def _text(item):
    content = item.get("content") or item.get("output") or ""
    return content if isinstance(content, str) else "\n".join(block.get("text", "") for block in content)


class CodexTerminal(Terminal):
    def type(self, text):
        """As a paste: of keys that come this fast, Codex takes `?` for a shortcut and Enter for a line break."""
        self._tmux("set-buffer", text)
        self._tmux("paste-buffer", "-p")
        self.expect(text)
        self._tmux("send-keys", "Enter")


class Codex:
    """`replies` are the model's next answers: a text, or a call. `requests` holds the text of what it was sent."""

    def __init__(self, lab):
        self.lab, self.replies, self.requests, self._terminals = lab, [], [], []
        codex = self

        class Handler(BaseHTTPRequestHandler):
            def log_message(self, *arguments):
                pass

            def do_POST(self):
                stream = codex._answer(json.loads(self.rfile.read(int(self.headers["Content-Length"])))).encode()
                self.send_response(200)
                self.send_header("Content-Type", "text/event-stream")
                self.send_header("Content-Length", str(len(stream)))
                self.end_headers()
                self.wfile.write(stream)

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=self._http.serve_forever, args=(0.05,), daemon=True).start()
        self.folder = lab.home.path / "codex home"
        self.folder.mkdir()
        url = f"http://127.0.0.1:{self._http.server_port}"
        (self.folder / "config.toml").write_text(_CONFIG.format(url=url, project=lab.project))
        lab.home.env |= {"CODEX_HOME": str(self.folder), "MOCK_KEY": "made-up-key-for-the-mock-server"}

    def _answer(self, body):
        reply = "A title"  # Requests without tools are side jobs.
        if body.get("tools"):
            self.requests.append("\n".join(map(_text, body["input"])))
            reply = self.replies.pop(0) if self.replies else f"Mock reply {len(self.requests)}."
        number = len(self.requests)
        if isinstance(reply, str):
            content = [{"type": "output_text", "text": reply}]
            item = {"type": "message", "id": f"msg_{number}", "role": "assistant", "content": content}
        else:
            item = reply | {"call_id": f"call_{number}"}
        usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
        events = [
            {"type": "response.created", "response": {"id": f"resp_{number}"}},
            {"type": "response.output_item.done", "item": item},
            {"type": "response.completed", "response": {"id": f"resp_{number}", "usage": usage}},
        ]
        return "".join(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n" for event in events)

    def ask(self, prompt, *replies, approved=False):
        """A whole `codex exec` session. Returns its last request. Unless `approved`, no approval is needed."""
        self.replies += replies
        unasked = [] if approved else ["--dangerously-bypass-hook-trust"]
        self.lab.run("codex", "exec", "--skip-git-repo-check", *unasked, prompt)
        self.lab.home.settle()
        return self.requests[-1]

    def approving_terminal(self):
        """Its interactive screen, once the user has approved the hooks."""
        if not shutil.which("tmux"):
            pytest.skip("tmux is not installed")
        self._terminals.append(terminal := CodexTerminal(self.lab, ["codex", "--no-daemon"]))
        terminal.expect_dialog("Trust all and continue")
        terminal.press("Down", "Enter")
        wait_for(lambda: "trusted_hash" in (self.folder / "config.toml").read_text())
        terminal.expect("Ask Codex")
        return terminal

    def served_terminal(self, *variables):
        """One that uses the shared server, and starts it if need be. The hooks must have been approved."""
        self._terminals.append(terminal := CodexTerminal(self.lab, ["env", *variables, "codex"]))
        terminal.expect("Ask Codex")
        wait_for(lambda: "loading" not in terminal.screen())
        return terminal

    def quit_terminals(self):
        while self._terminals:
            self._terminals.pop().close()

    def close(self):
        self.quit_terminals()
        if (self.folder / "app-server-daemon").exists():
            self.lab.home.kill_all()
        self._http.shutdown()
        self._http.server_close()
