"""Who wrote each part of a text that Codex files under "user", in a rollout or in a hook's payload.

The app and the editors put sections such as `# Files mentioned by the user:` before a heading for the request. Of those
sections only the comments are the user's. An answer to a question that was asked in passing comes as JSON in a tag.
"""

from __future__ import annotations

from subconscious.hosts.rows import Part, blocks, choices, dialog, parse, string

_INJECTED_TAGS = (
    "environment_context", "user_instructions", "INSTRUCTIONS", "skill", "user_shell_command", "turn_aborted",
    "subagent_notification", "user_action", "hook_prompt", "goal_context", "heartbeat", "image", "/image",
    "recommended_plugins", "codex_internal_context", "permissions",
)  # fmt: skip
_OPENING_TAGS = tuple([f"<{tag}{end}" for tag in _INJECTED_TAGS for end in "> "])
_INJECTED = (
    "# AGENTS.md instructions",
    "Another language model started to solve this problem",
    "Warning: apply_patch was requested via",
    "Warning: The maximum number of unified exec processes",
    "Read the approved plan at /",
)
APPROVAL = "Implement the plan."
_PLAN = "PLEASE IMPLEMENT THIS PLAN:"
_EDITORS_REQUEST, _APPS_REQUEST = "## My request for Codex:", "## My request:"
_COMMENTS = ("# Diff comments:", "# Browser comments:")
_NEED_NO_REQUEST = (*_COMMENTS, "# Files mentioned by the user:", "# Context from my IDE setup:")
_ABOUT_A_COMMENT = ("File: ", "Side: ", "Line: ", "Lines: ")
_BROWSER = "in-app-browser-context"
_REPLY = "send_user_message_question_reply"


def parts(text: str) -> list[Part]:
    """Split a text by who wrote it, leaving out the host's. A scheduled run's prompt is a `task`."""
    start = text.lstrip().replace("\r\n", "\n")
    if _is_injected(start):
        return [("task", text)] if start.startswith("<heartbeat") else []
    if start.startswith("Automation: ") and start.partition("\n")[2].startswith("Automation ID: "):
        return [("task", text)]
    outside, _ = _split(start, _BROWSER)
    context, request = _context_and_request("".join(outside).lstrip())
    if request.startswith(_PLAN):
        found = [("plan", request.removeprefix(_PLAN).strip())]
    else:
        found = _with_answers(request.partition("\n\n<stdin>\n")[0])
    return [(role, said) for role, said in [*[("user", one) for one in _comments(context)], *found] if said.strip()]


def naming(text: str) -> str:
    """Return the cut of a text that its turn's id is made from. Like `capture.turn_ids`, this must never change."""
    start = text.lstrip()
    if _is_injected(start):
        return ""
    if start.startswith(_PLAN):
        return start.removeprefix(_PLAN).strip()
    if start.startswith("#") and _EDITORS_REQUEST in start:
        return start.rpartition(_EDITORS_REQUEST)[2].strip()
    return text.partition("\n\n<stdin>\n")[0]


def _is_injected(text: str) -> bool:
    """A sentence that only begins with one of the host's tags, as in "<image> elements are blank", is the user's."""
    is_tagged = text.startswith(_OPENING_TAGS) and (text.partition("\n")[0].rstrip()[-1] == ">" or "</" in text)
    return is_tagged or text.startswith(_INJECTED) or text.rstrip() == APPROVAL


def _split(text: str, tag: str) -> tuple[list[str], list[str]]:
    """Return the pieces around the app's blocks with this tag, and what the blocks hold.

    A block begins a line. A tag in mid-line, or one that is never closed, is only talked about.
    """
    first, *rest = ("\n" + text).split(f"\n<{tag}")
    outside, inside = [[first[1:]]], []
    for piece in rest:
        block, closing, after = piece.rpartition(f"</{tag}>")
        if closing:
            inside.append(block.partition(">")[2].strip())
            outside.append([after])
        else:
            outside[-1].append(f"<{tag}{piece}")
    return ["\n".join(pieces) for pieces in outside], inside


def _context_and_request(text: str) -> tuple[str, str]:
    """The last heading counts, as a selection may hold one too. A user's own Markdown rarely opens like a section."""
    end, heading = max((text.rfind(heading), heading) for heading in (_EDITORS_REQUEST, _APPS_REQUEST))
    is_wrapped = heading == _EDITORS_REQUEST or not end or _is_section(text.partition("\n")[0], "# ", "## ")
    if end >= 0 and is_wrapped and text.startswith("#"):
        return text[:end], text[end + len(heading) :].strip()
    return (text, "") if text.startswith(_NEED_NO_REQUEST) else ("", text)


def _is_section(line: str, *levels: str) -> bool:
    return line.startswith(levels) and line.rstrip().endswith(":")


def _comments(context: str) -> list[str]:
    """Each comment has a numbered heading, then lines on its place, and its words come last or after `Comment:`."""
    found: list[list[str]] = []
    inside = False
    for line in context.split("\n"):
        if _is_section(line, "# "):
            inside = line.startswith(_COMMENTS)
            found.append([])
        elif inside and line.startswith("## ") and (not any(found[-1]) or any(map(str.isdigit, line.split()))):
            found.append([])
        elif inside:
            found[-1].append(line)
    return [_words_of_comment(lines) for lines in found]


def _words_of_comment(lines: list[str]) -> str:
    _, label, words = "\n".join(["", *lines]).partition("\nComment:")
    return (words if label else "\n".join([line for line in lines if not line.startswith(_ABOUT_A_COMMENT)])).strip()


def _with_answers(text: str) -> list[Part]:
    """Return the user's words, and in their place among them each question that was answered, with its answer."""
    (first, *rest), replies = _split(text, _REPLY)
    found = [("user", first.strip())]
    for reply, after in zip(replies, rest, strict=True):
        found += [*_answers(reply), ("user", after.strip())]
    return found


def _answers(reply: str) -> list[Part]:
    """Nothing is taken from broken JSON, where the agent's question can't be told from the user's answer."""
    if not reply.startswith(("[", "{")):
        return [("user", reply)]
    given = (parse(b'{"all": %s}' % reply.encode(errors="replace")) or {}).get("all")
    answered = blocks([given] if isinstance(given, dict) else given)
    return dialog([(string(one, "question"), choices(one.get("answer"))) for one in answered])
