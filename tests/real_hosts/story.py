"""One fact, and a later prompt that should bring it back."""

from real_hosts.lab import blocks

PROBLEM = "Why did the refund webhook handler send two receipts?"
FACT = "Every webhook handler must call claim_event first, because the provider delivers each refund webhook twice."
QUESTION = "Write a refund webhook handler, and mind that the provider delivers twice."


def store_fact(home):
    home.session(PROBLEM, FACT)
    home.run("index")


def add_later_sessions(home, date="2026-06-15"):
    """The briefing tells how the last four sessions ended. After these, only recall can bring an earlier fact."""
    for part in ("footer", "header", "sidebar", "banner"):
        home.session(f"Please make the {part} of the landing page blue.", f"The {part} is blue now.", date=date)


def times_recalled(sent):
    return sum("claim_event" in block for block in blocks(sent))


def recalled(sent, word="claim_event"):
    """How often recall gave it, rather than the briefing."""
    return sum(word in block for block in blocks(sent) if "Recalled background" in block)
