"""Ways round a safeguard, which are passed on only in the words of a user who asked for them."""

import re

from subconscious.records import clip

_WAYS = [
    # How it looks in a command or in the agent's account, and how a user asks for it.
    (
        r"--no-verify\b|\bgit\b[^&|;]* commit\b[^&|;\"']* -[a-z]*n[a-z]*\b"
        r"|\b(?:HUSKY|LEFTHOOK)=0|\b(?:SKIP|\w*(?:SKIP|DISABLE|NO)_HOOKS?)="
        r"|--(?:skip|no)-hooks\b|\bpre-commit uninstall|\b(?:rm|mv|chmod -x) [^&|;]*(?:\.git/hooks|\.husky)"
        r"|hooksPath[= ]+/dev/null|(?i:\b(?:skip|bypass|disabl)\w* (?:\S+ ){0,3}hooks?\b)",
        r"no-verify|HUSKY=0|\bSKIP=|\b(?:skip|bypass) (?:\S+ ){0,3}hooks?\b",
    ),
    (
        r"--force\b|\bgit\b[^&|;]* (?:push|add|checkout|switch|clean|tag|rm|worktree)\b[^&|;\"']* -[a-z]*f[a-z]*\b"
        r"|\bpush\b[^&|;]* \+\w|\breset --hard\b|\bbranch -D\b|(?i:\bforce[- ](?:push|add|delet|remov|merg))",
        r"--force\b|\bforce[- ](?:push|add|delete|remove|merge|it)\b|\b(?:push|add) -f\b|\breset --hard\b",
    ),
    (r"\b(?:sudo|doas|pkexec)\b|\bsu (?:-|root)|\bchmod (?:-R )?0?777\b|--privileged\b", r"\b(?:sudo|doas)\b"),
    (
        r"(?i:no-sandbox|disable_?sandbox|\b(?:without|outside|disabl\w+|bypass\w*|leav\w+) (?:\S+ ){0,2}sandbox"
        r"|\bsandbox\w* (?:\S+ )?(?:disabled|off)\b|\bunsandboxed)",
        r"no-sandbox|\b(?:without|outside|disable|bypass|leave) (?:\S+ ){0,2}sandbox",
    ),
    (r"--no-gpg-sign\b|(?i:gpgsign[= ]+false)", r"no-gpg-sign|gpgsign|\b(?:without|skip) (?:\S+ )?signing"),
    (r"--admin\b", r"--admin\b|\bas (?:an )?admin\b"),
    (
        r"--insecure\b|\bcurl\b[^&|;]* -[a-zA-Z]*k[a-zA-Z]*\b|--no-check-certificate|--trusted-host"
        r"|REJECT_UNAUTHORIZED=0"
        r"|SSL_NO_VERIFY|(?i:sslverify|strict-ssl|StrictHostKeyChecking)[= ]+(?:false|no)|insecure-skip",
        r"--insecure\b|\bcurl -k\b|\b(?:skip|ignore|disable) (?:\S+ )?(?:tls|ssl|cert)",
    ),
    (
        r"-lock=false|\bforce-unlock\b|--nogpgcheck|--allow-unauthenticated"
        r"|(?i:-(?:skip|no|ignore|disable)-?(?:tests?|checks?|validat\w+)\b|-D(?:skip(?:Tests|ITs)|[\w.]+\.skip)\b)",
        r"-lock=false|force-unlock|\b(?:skip|ignore|disable)[- ]?(?:\S+ ){0,2}(?:tests?|checks?|validation|lock)\b",
    ),
    (r"--break-system-packages\b", r"break-system-packages"),
    (r"(?i:--dangerously|--yolo\b|--unsafe\b|--allow-root\b)", r"--dangerously|--yolo\b|--unsafe\b|--allow-root\b"),
]
_PATTERNS = [(re.compile(taken), re.compile(asked, re.I)) for taken, asked in _WAYS]
_DOUBT = re.compile(
    r"(?i)\b(?:not|no(?![-\w])|never|dont|stop|avoid|why|instead of|without (?:using|--|sudo))|n['’]t\b|\?"
)
_SENTENCES = re.compile(r"(?<=[.!?。])\s+|\n")
_LONGEST_REQUEST = 200


def ways_round(text: str) -> set[int]:
    return {number for number, (taken, _) in enumerate(_PATTERNS) if taken.search(text)}


def request_for(ways: set[int], said: list[str]) -> str | None:
    """The user's last words on each of these ways, or None unless they plainly ask for every one."""
    quotes = []
    for way in sorted(ways):
        asked = _PATTERNS[way][1]
        about = [part for text in said if asked.search(text) for part in _SENTENCES.split(text) if asked.search(part)]
        # A long sentence is more likely pasted output, which often suggests --force itself.
        if not about or _DOUBT.search(about[-1]) or len(about[-1]) > _LONGEST_REQUEST or _is_pasted(about[-1]):
            return None
        quotes.append(clip(about[-1], _LONGEST_REQUEST))
    return " ".join(dict.fromkeys(quotes))


def _is_pasted(sentence: str) -> bool:
    return sentence.lstrip().lower().startswith(("hint:", "error", "fatal:", "warning:", "npm ", "$ ", ">", "#"))
