"""Call the scripted model from the test's own process."""

import json
import time

from subconscious import settings
from subconscious.model import call
from support.model import status

KEY = "-".join(["made", "up", "7Qx2" * 5])
SYSTEM = "Reply in json."


def asker(home, model, monkeypatch):
    """For a fixture: one call, with `home`'s settings as they are at that moment."""

    def ask(purpose="generate", seconds=60, text="Hi", max_tokens=50):
        for name, value in home.env.items():
            monkeypatch.setenv(name, value)
        return call.ask(settings.load().checked(), purpose, SYSTEM, text, max_tokens, time.monotonic() + seconds)

    return ask


def completion(content, ending="stop", **fields):
    return status(200, json.dumps({"choices": [{"message": {"content": content}, "finish_reason": ending}], **fields}))


def refusal(message, code=400):
    return status(code, json.dumps({"error": {"message": message}}))
