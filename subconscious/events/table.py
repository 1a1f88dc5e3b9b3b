"""Which event of which host runs which script in hooks/.

Registration and `doctor` follow from this table. The plugin's hooks.json and the pi extension are tested against it.
"""

from __future__ import annotations


class Hook:
    """`events` are by host. `matcher` narrows them to some tools or sources, as a regular expression.

    Nobody reads the answer of a hook that `detaches`, so it leaves the host before it even parses its input, unless
    the setting named by `stays_for` may be on.
    """

    def __init__(
        self,
        name: str,
        *,
        matcher: str = "",
        deadline_s: float = 3,
        detaches: bool = False,
        stays_for: str = "",
        **events: list[str],
    ) -> None:
        self.name = name
        self.matcher = matcher
        self.deadline_s = deadline_s
        self.detaches = detaches
        self.stays_for = stays_for
        self.events = events


_STARTS = ["SessionStart", "SubagentStart", "PreCompact"]
_STOPS = ["Stop", "StopFailure"]

START = Hook("start", claude=_STARTS, codex=_STARTS, pi=["session_start", "session_compact"])
INJECT = Hook("inject", claude=["UserPromptSubmit"], codex=["UserPromptSubmit"], pi=["before_agent_start", "input"])
HOLD = Hook("hold", claude=["PreToolUse"], codex=["PreToolUse"], pi=["tool_call"], matcher="Bash")
TOOL = Hook("tool", claude=["PostToolUse", "PostToolUseFailure"], codex=["PostToolUse"], pi=["tool_result"])
GENERATE = Hook("generate", claude=_STOPS, codex=["Stop"], pi=["agent_end"], deadline_s=30, detaches=True)
CRITIC = Hook(
    "critic",
    claude=["Stop"],
    codex=["Stop"],
    pi=["agent_end"],
    deadline_s=30,
    detaches=True,
    stays_for="critic.send_back",
)
ANALYZE = Hook("analyze", claude=["SessionEnd"], codex=["SessionEnd"], pi=["session_shutdown"])

HOOKS = {hook.name: hook for hook in list(globals().values()) if isinstance(hook, Hook)}


def of_host(host: str) -> list[tuple[Hook, str]]:
    """Each hook with each event that runs it."""
    return [(hook, event) for hook in HOOKS.values() for event in hook.events.get(host, [])]
