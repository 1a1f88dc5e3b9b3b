"""Have the model propose merges and retirements for a project's memories, check them, and stage them for review.

Nothing stored changes here. The proposals go to a workspace of their own, which `merge` takes like any other.
"""

import os
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from subconscious import files, locks, processes, state
from subconscious.analysis import merge, request, wording
from subconscious.forget.forgotten import Forgotten
from subconscious.index import manifest
from subconscious.index.reader import Reader
from subconscious.model import call, reply
from subconscious.model.errors import Unreadable
from subconscious.records import Problem, clip
from subconscious.redaction import redactor
from subconscious.settings import Settings
from subconscious.store import memories, scope, sessions, workspaces
from subconscious.store.memories import Memory
from subconscious.store.projects import Project
from subconscious.store.workspaces import ASIDE, CONFLICT, DONE_WITH, OVERTURNED, Dropped, Workspace

PROMPT = files.beside(__file__, "tidy_prompt.txt")
EVERY = 10  # new memories
_MOST_MEMORIES = 1000
_MOST_BYTES = 40_000
_CONTEXT_CHARS = 1500  # of older memories beside the new ones
_MOST_SUMMARIES = 8
CONTEXT_SUMMARIES = 4
_MOST_MERGED = 8
_TEXT_CHARS = 600
_REPLY_TOKENS = 4000
_KEYS = ("retire", "merge", "conflict", "aside")


@dataclass
class Stock:
    """What one tidy sends, redacted. `summaries` are of sessions, in the form of memories."""

    project: Project
    hidden: Forgotten
    known: list[str]  # the ids of all the project's memories, also those that it doesn't send
    fresh: int = 0  # how many of those no tidy has seen
    memories: dict[str, Memory] = field(default_factory=dict)
    summaries: dict[str, Memory] = field(default_factory=dict)
    stamps: dict[str, str] = field(default_factory=dict)
    old: set[str] = field(
        default_factory=set
    )  # ids of those sent only to be compared with the new; none if it is whole

    def render(self) -> str:
        listed, latest = ("".join(map(_line, found.values())) for found in (self.memories, self.summaries))
        return f"Memories:\n{listed}\nLatest sessions:\n{latest or '(none)'}"


class _Refused(Exception):
    """One of the model's proposals fails a check."""


def take_stock(project: Project, settings: Settings, *, is_whole: bool = True) -> Stock:
    """Gather the project's stored and waiting memories, or only the new ones with those that they bear on."""
    room = min(call.room(settings, PROMPT, _REPLY_TOKENS), _MOST_BYTES) - 50
    with locks.Held(state.STORE):
        hidden = merge.bring_up_to_date(settings)
        reader = Reader(settings, scope.Scope(settings, project, for_model=True))
        found = [memory for memory in _current(reader) if not hidden.covers_memory(memory)]
        seen = set(files.read_json(_seen_path(project)).get("ids", ()))
        stock = Stock(project, hidden, [m.id for m in found], sum(m.id not in seen and not m.merged for m in found))
        summaries = request.within(_summaries(reader, settings), _line, room // 5)
        found.sort(key=lambda memory: memory.date, reverse=True)
        found.sort(key=lambda memory: (memory.id in seen, memory.type != "preference", not memory.brief))
        if seen and not is_whole:
            in_review = {name for space in _waiting_tidies(project) for name in space.based_on}
            summaries, found = summaries[:CONTEXT_SUMMARIES], [m for m in found if m.id not in in_review]
            stock.old, new = seen, [memory for memory in found if memory.id not in seen]
            found = new + bearing_on(new + summaries, [memory for memory in found if memory.id in seen], reader)
    stock.stamps = {memory.id: merge.content_stamp(memory) for memory in found}
    for memory in found:
        merge.redact(memory, settings)  # People edit these.
    found = request.within(found, _line, room - sum(len(_line(summary).encode()) for summary in summaries))
    stock.memories = {memory.id: memory for memory in sorted(found, key=lambda memory: memory.date)}
    stock.summaries = {summary.id: summary for summary in reversed(summaries)}
    return stock


def bearing_on(new: list[Memory], old: list[Memory], reader: Reader) -> list[Memory]:
    """Choose the older memories that new ones most likely repeat, overturn or finish, and TODOs that are briefed."""
    by_id = {memory.id: memory for memory in old}
    alike = request.closest(list(map(request.as_passage, old)), [memory.text for memory in new], reader)
    todos = [item for item in alike if item.type == "todo" and by_id[item.id].brief]
    ranked = [by_id[item.id] for item in request.in_turn(alike, todos)]
    return request.within(ranked, _line, _CONTEXT_CHARS, len)


def _waiting_tidies(project: Project) -> list[Workspace]:
    return [space for space in workspaces.every((workspaces.OPEN,)) if space.is_tidy and space.is_about(project.keys)]


def _current(reader: Reader) -> list[Memory]:
    """List the project's own memories, without those that a waiting proposal would replace."""
    own = ["key:" + key for key in reader.scope.project.keys]
    stored = reader.tagged(["kind:memory"], own, limit=_MOST_MEMORIES, newest=True)
    waiting = request.waiting(reader.scope)
    replaced = {name for memory in waiting for name in memory.supersedes}
    found = memories.load_all(lambda problem: None, [item.source for item in stored]) + waiting
    return [memory for memory in found if not memory.is_global and memory.id not in replaced]


def _summaries(reader: Reader, settings: Settings) -> list[Memory]:
    """List the latest sessions' summaries, newest first."""
    latest = manifest.sessions(settings, reader.scope.project.keys)[: 5 * _MOST_SUMMARIES]
    allowed = dict.fromkeys(noted.id for entry, noted in latest if reader.scope.allows(entry.keys, entry.places))
    found = [summary for summary in map(sessions.Summary.read, allowed) if summary.text][:_MOST_SUMMARIES]
    return [
        Memory(redactor.redact(summary.text, settings), "session", date=summary.until, id=f"s{number}")
        for number, summary in enumerate(found, 1)
    ]


def _line(memory: Memory) -> str:
    marks = f"{memory.type}, {memory.date[:10]}" + ("" if memory.brief else ", aside")
    return f"- {memory.id} ({marks}): {clip(memory.text, _TEXT_CHARS)}\n"


def _seen_path(project: Project) -> str:
    return state.TIDIED.path(files.checksum(project.root))


def run(stock: Stock, settings: Settings) -> Workspace | None:
    """Ask the model, and stage what passes the checks. Return the workspace, unless it proposed nothing."""
    seconds = 2 * settings.timeout_ms / 1000
    text = call.ask(settings, "tidy", PROMPT, stock.render(), _REPLY_TOKENS, time.monotonic() + seconds)
    with locks.Held(state.STORE):
        if stock.hidden.is_outdated():
            raise Problem("Something was forgotten while the model was tidying, so its answer was put aside.")
        try:
            kept, dropped = checked(reply.parse(text, *_KEYS), stock, lambda given: redactor.redact(given, settings))
        except Unreadable:
            files.write_json(_seen_path(stock.project), {"ids": stock.known})  # Or each analysis would pay again.
            raise
        space = _stage(stock, kept, dropped, settings) if kept or dropped else None
        files.write_json(_seen_path(stock.project), {"ids": stock.known})
    workspaces.publish()
    return space


def checked(answer: dict[str, Any], stock: Stock, clean: Callable[[str], str]) -> tuple[list[Memory], list[Dropped]]:
    """Part the proposals that pass the checks from the others, which come with the reason."""
    kept, dropped, changed, relied_on = list[Memory](), list[Dropped](), set[str](), set[str]()
    for kind, ids, given in _items(answer):
        try:
            if not ids or not all(name in stock.memories for name in ids):
                raise _Refused("it names a memory that was not shown")
            named = sorted((stock.memories[name] for name in ids), key=lambda memory: memory.date)
            proposal = _merged(clean(given), named) if kind == "merge" else _verdict(kind, named, given, stock)
            if kind in ("merge", CONFLICT) and stock.old.issuperset(ids):
                continue  # An earlier tidy had its say on these, which the user may have turned down.
            retires = kind not in ("merge", ASIDE)
            if not changed.isdisjoint(proposal.supersedes) or (retires and named[0].id in relied_on):
                raise _Refused("another proposal concerns the same memory")
        except _Refused as why:
            dropped.append(Dropped(clip(clean(f"{kind} {', '.join(ids)}"), 200), str(why)))
            continue
        if kind != ASIDE or named[0].brief:
            changed.update(proposal.supersedes)
            relied_on.update(proposal.merged if retires else ())
            kept.append(proposal)
    return kept, dropped


def _items(answer: dict[str, Any]) -> Iterator[tuple[str, list[str], str]]:
    """Yield each proposal's kind, the ids that it would change, and its text or the id of its evidence."""

    def ids(item: Any) -> list[str]:
        given = item.get("ids", item.get("id")) if isinstance(item, dict) else item
        return list(dict.fromkeys(reply.texts(given)))

    def said(item: Any, key: str) -> str:
        return reply.text(item.get(key)) if isinstance(item, dict) else ""

    listed = {key: [item for item in reply.several(answer.get(key)) if ids(item)] for key in _KEYS}
    for item in listed["retire"]:
        yield DONE_WITH if said(item, "because").lower() == "done" else OVERTURNED, ids(item)[:1], said(item, "by")
    yield from (("merge", ids(item), said(item, "text")) for item in listed["merge"])
    yield from ((CONFLICT, ids(item), "") for item in listed["conflict"])
    yield from ((ASIDE, [name], "") for item in listed["aside"] for name in ids(item))


def _merged(text: str, named: list[Memory]) -> Memory:
    """Only the text is the model's. Type, scope, quote, counts and triggers come from the originals."""
    if not 2 <= len(named) <= _MOST_MERGED or not text or len(text) > 2 * _TEXT_CHARS:
        raise _Refused("it is no text for a few memories")
    types = {memory.type for memory in named}
    if len(types) > 1 and not types <= {"decision", "learning", "pattern"}:
        raise _Refused("it would change a memory's type")
    if why := wording.fault(text, named):
        raise _Refused(why)
    newest = named[-1]
    memory = Memory(clip(text, 2 * _TEXT_CHARS), newest.type, date=newest.date)
    memory.why = clip(" ".join(dict.fromkeys(old.why for old in reversed(named))), _TEXT_CHARS)
    memory.quote = next((old.quote for old in reversed(named) if old.quote), "")
    memory.session = newest.session if all(old.session for old in named) else ""
    memory.turns = list(dict.fromkeys(turn for old in named for turn in old.turns))
    memory.project = list(dict.fromkeys(key for old in named for key in old.project))
    memory.places = list(dict.fromkeys(place for old in reversed(named) for place in reversed(old.places)))[::-1]
    memory.supersedes = [old.id for old in named]
    memory.brief, memory.promoted = any(old.brief for old in named), all(old.promoted for old in named)
    merge.carry_on(memory, named, [])
    try:
        memories.as_text(memory)
    except Problem:
        raise _Refused("its originals' folders and triggers are too many for one file") from None
    return memory


def _verdict(kind: str, named: list[Memory], by: str, stock: Stock) -> Memory:
    """Make the proposal to retire a memory or set it aside. Its words are the memory's and its evidence's."""
    old, later = named[0], named[-1] if kind == CONFLICT else stock.memories.get(by) or stock.summaries.get(by)
    proposal = Memory(old.text, kind, project=old.project, places=old.places, supersedes=[old.id])
    if old.type == "preference" and kind in (ASIDE, DONE_WITH):
        raise _Refused("a preference is never done or set aside")
    if kind == ASIDE:
        return proposal
    if not later or later is old or later.date < old.date or len(named) > 2:
        raise _Refused("nothing later shows it")
    if old.type == "preference" and kind == OVERTURNED and later.type not in ("preference", "decision"):
        raise _Refused("only a later preference or decision overturns a preference")
    proposal.why = clip(later.text, _TEXT_CHARS)
    proposal.merged = [later.id] if later.id in stock.memories else []
    return proposal


def _stage(stock: Stock, kept: list[Memory], dropped: list[Dropped], settings: Settings) -> Workspace:
    """Write the workspace where `forget` finds it and `merge` doesn't, and only then put it among the open ones."""
    project, name = stock.project, "tidy-" + os.urandom(4).hex()
    older = [] if stock.old else _waiting_tidies(project)
    space = Workspace(name, name, project.keys, project.places, 0, settings.model.identity, is_tidy=True)
    space.status, space.shelf, space.chunks, space.finished = "dropped", workspaces.DONE, 1, 1
    space.save()
    for proposal in kept:
        space.written[proposal.id] = files.stamp(memories.save(proposal, space.path("proposed")))
        space.based_on |= {
            old: stock.stamps[old] for old in proposal.supersedes + proposal.merged if old in stock.stamps
        }
    space.set_dropped(dropped)
    space.proposed, space.status = len(kept), "ready" if kept else "dropped"
    space.save()
    if kept:
        for outdated in older:  # This one has seen all that they saw.
            outdated.status = "empty"
            outdated.move(workspaces.DONE)
            outdated.save()
        space.move(workspaces.OPEN)
    return space


def if_due(analysed: Workspace, settings_now: Callable[[Workspace], Settings]) -> Workspace | None:
    """Tidy the project of an analysis that has just ended, under that one's consent, if it has enough new memories."""
    with locks.Held(state.QUEUE):
        lock = locks.take(state.ANALYSES.path("tidy-" + files.checksum(analysed.project.root)))
    if lock is None:
        return None
    try:
        processes.set_deadline(2 * state.STORE.wait_s + 2 * (settings := settings_now(analysed)).timeout_ms / 1000)
        stock = take_stock(analysed.project, settings, is_whole=False)
        return run(stock, settings_now(analysed)) if stock.fresh >= EVERY else None
    finally:
        os.close(lock)
