"""Who wrote each part of a text that Codex files under "user", in a rollout or in a hook's payload.

The app and the editors put sections such as `# Files mentioned by the user:` before a heading for the request. Of those
sections only the comments are the user's. An answer to a question that was asked in passing comes as JSON in a tag.
"""

from __future__ import annotations

from subconscious.hosts.rows import blocks, parse, string

Part = tuple[str, str]
"""A role and its text."""

_INJECTED_TAGS = (
    "environment_context", "user_instructions", "INSTRUCTIONS", "skill", "user_shell_command", "turn_aborted",
    "subagent_notification", "user_action", "hook_prompt", "goal_context", "heartbeat", "image", "/image",
    "recommended_plugins", "codex_internal_context", "permissions",
)  # fmt: skip
_INJECTED = (
    *[f"<{tag}{end}" for tag in _INJECTED_TAGS for end in "> "],
    "# AGENTS.md instructions",
    "Another language model started to solve this problem",
    "Warning: apply_patch was requested via",
    "Warning: The maximum number of unified exec processes",
    "Read the approved plan at /",
)
_APPROVAL = "Implement the plan."
_PLAN = "PLEASE IMPLEMENT THIS PLAN:"
_EDITORS_REQUEST, _APPS_REQUEST = "## My request for Codex:", "## My request:"
_COMMENTS = ("# Diff comments:", "# Browser comments:")
_NEED_NO_REQUEST = (*_COMMENTS, "# Files mentioned by the user:")
_ABOUT_A_COMMENT = ("File: ", "Side: ", "Line: ", "Lines: ")
_BROWSER = "in-app-browser-context"
_REPLY = "send_user_message_question_reply"


def parts(text: str) -> list[Part]:
    """Split a text by who wrote it, leaving out the host's. A scheduled run's prompt is a `task`."""
    start = text.lstrip().replace("\r\n", "\n")
    if start.startswith(_INJECTED) or start.rstrip() == _APPROVAL:
        return []
    if start.startswith("Automation: ") and start.partition("\n")[2].startswith("Automation ID: "):
        return [("task", text)]
    start = _without_browser(start)
    context, request = _context_and_request(start)
    if request.startswith(_PLAN):
        found = [("plan", request.removeprefix(_PLAN).strip())]
    else:
        found = _answers(request) or [("user", request.partition("\n\n<stdin>\n")[0])]
    return [(role, said) for role, said in [*[("user", one) for one in _comments(context)], *found] if said.strip()]


def naming(text: str) -> str:
    """Return the cut of a text that its turn's id is made from. Like `capture.turn_ids`, this must never change."""
    start = text.lstrip()
    if start.startswith(_INJECTED) or start.rstrip() == _APPROVAL:
        return ""
    if start.startswith(_PLAN):
        return start.removeprefix(_PLAN).strip()
    if start.startswith("#") and _EDITORS_REQUEST in start:
        return start.rpartition(_EDITORS_REQUEST)[2].strip()
    return text.partition("\n\n<stdin>\n")[0]


def _without_browser(text: str) -> str:
    """The app's block begins a line. A tag in mid-line, or one that is never closed, is only talked about."""
    kept = []
    for number, piece in enumerate(("\n" + text).split(f"\n<{_BROWSER}")):
        _, closing, after = piece.partition(f"</{_BROWSER}>")
        kept.append(piece if not number else after if closing else f"\n<{_BROWSER}{piece}")
    return "".join(kept).lstrip()


def _context_and_request(text: str) -> tuple[str, str]:
    """The last heading counts, as a selection may hold one too. A user's own Markdown rarely opens like a section."""
    end, heading = max((text.rfind(heading), heading) for heading in (_EDITORS_REQUEST, _APPS_REQUEST))
    is_wrapped = heading == _EDITORS_REQUEST or not end or _is_section(text.partition("\n")[0])
    if end >= 0 and is_wrapped and text.startswith("#"):
        return text[:end], text[end + len(heading) :].strip()
    return (text, "") if text.startswith(_NEED_NO_REQUEST) else ("", text)


def _is_section(line: str) -> bool:
    return line.startswith("# ") and line.rstrip().endswith(":")


def _comments(context: str) -> list[str]:
    """Each comment has a heading, then lines on its place, and its words come last or after `Comment:`."""
    found: list[list[str]] = []
    inside = False
    for line in context.split("\n"):
        if _is_section(line):
            inside = line.startswith(_COMMENTS)
            found.append([])
        elif inside and line.startswith("## "):
            found.append([])
        elif inside:
            found[-1].append(line)
    return [_words_of_comment(lines) for lines in found]


def _words_of_comment(lines: list[str]) -> str:
    _, label, words = "\n".join(["", *lines]).partition("\nComment:")
    return (words if label else "\n".join([line for line in lines if not line.startswith(_ABOUT_A_COMMENT)])).strip()


def _answers(text: str) -> list[Part]:
    """Return the questions with their answers, and what follows them. Nothing unless the text is such a reply."""
    if not text.startswith(f"<{_REPLY}>"):
        return []
    inside, _, after = text.removeprefix(f"<{_REPLY}>").rpartition(f"</{_REPLY}>")
    given = (parse(b'{"all": %s}' % inside.encode(errors="replace")) or {}).get("all")
    if not isinstance(given, dict | list):
        return []
    answered = [one for one in blocks([given] if isinstance(given, dict) else given) if string(one, "answer").strip()]
    pairs = [part for one in answered for part in (("question", string(one, "question")), ("user", one["answer"]))]
    return [*pairs, ("user", after.strip())]
