"""One fact, and a later prompt that should bring it back."""

from hosts.lab import blocks

PROBLEM = "Why did the refund webhook handler send two receipts?"
FACT = "Every webhook handler must call claim_event first, because the provider delivers each refund webhook twice."
QUESTION = "Write a refund webhook handler, and mind that the provider delivers twice."


def store_fact(home):
    home.session(PROBLEM, FACT)
    home.run("index")


def times_recalled(sent):
    return sum("claim_event" in block for block in blocks(sent))


def recalled(sent, word="claim_event"):
    """How often recall gave it. The briefing may also tell how that session ended."""
    return sum(word in block for block in blocks(sent) if "Recalled background" in block)
