"""Cut the words that a superseded memory came from out of what is quoted."""

from __future__ import annotations

from subconscious.text import cues, sentences, terms

TYPE_CHECKING = False
if TYPE_CHECKING:
    from subconscious.index.passage import Passage

_GONE = "[superseded]"


def without_outdated(item: Passage, retired: list[Passage]) -> Passage:
    """Cut what a superseded memory quoted from a turn, and the sentences that repeat it. Its other facts stay."""
    for memory in retired:
        if not set(memory.turns).isdisjoint(item.turns):
            item.asked, item.text = (cut_outdated(text, memory.outdated) for text in (item.asked, item.text))
    return item


def cut_outdated(text: str, outdated: str) -> str:
    """Cut the clauses that repeat `outdated`, which is a superseded memory's quote, and its fact on the next line."""
    quote, _, fact = outdated.partition("\n")
    telling = set(terms.of(f"{quote} {fact}")) - cues.STOP
    kept = []
    for sentence in sentences.split(text):
        clauses = sentence.replace("; ", ", ").split(", ")
        current = [clause for clause in clauses if not _repeats(clause, quote, telling)]
        kept.append(sentence if current == clauses else ", ".join([_GONE, *current]))
    return " ".join([sentence for sentence in kept if sentence != _GONE]) if _GONE in "".join(kept) else text


def _repeats(clause: str, quote: str, telling: set[str]) -> bool:
    found = set(terms.of(clause)) - cues.STOP
    shared = found & telling
    is_exact = any(term[0].isdigit() for term in shared)
    is_quoted = bool(quote) and quote.casefold() in clause.casefold()
    return is_quoted or is_exact or len(shared) >= max(1, min(len(found), len(telling)) / 2)
