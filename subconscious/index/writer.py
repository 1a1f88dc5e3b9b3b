"""Keep the index in step with its sources. The caller holds the store lock."""

import functools
import os
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import tantivy

from subconscious import files, log, parallel
from subconscious.index import layout, sources, terms
from subconscious.index.damage import Unusable
from subconscious.index.passage import Passage
from subconscious.records import Problem, within
from subconscious.settings import Settings
from subconscious.store.forgotten import Forgotten

_MANIFEST = "sources.json"
_AHEAD = 8_000_000
_HEAP = 100_000_000
_UNUSED_S = 7 * 86400

Fields = tuple[str, list[str], int, bytes]


class Job(NamedTuple):
    path: str
    kind: str
    stamp: files.Stamp
    record: dict[str, Any]


@dataclass
class Update:
    changed: int = 0
    problems: list[str] = field(default_factory=list)
    holding_forgotten: list[str] = field(default_factory=list)


def manifest(settings: Settings) -> dict[str, dict[str, Any]]:
    """What the index holds, by source path."""
    return dict(files.read_json(f"{layout.folder(settings)}/{_MANIFEST}").get("sources", {}))


def is_current(settings: Settings, kinds: tuple[str, ...]) -> bool:
    if (known := _intact(layout.folder(settings))) is None:
        return False
    indexed = {path: (record["kind"], record["stamp"]) for path, record in known.items() if record["kind"] in kinds}
    return indexed == sources.scan(settings, kinds)


def update(
    settings: Settings,
    forgotten: Forgotten,
    progress: Callable[[str, int, int], None],
    *,
    rebuild: bool = False,
    clean: Collection[str] = (),
) -> Update:
    """A new index is built aside and renamed, so that prompts keep using the old one meanwhile."""
    live = layout.folder(settings)
    known = None if rebuild else _intact(live)
    target = live if known is not None else live + ".new"
    if known is None:
        discard_unused(settings)
        files.remove(target)
        files.make_folder(target)
    found, records = sources.scan(settings), known or {}
    jobs = [
        Job(path, kind, stamp, records.get(path, {}))
        for path, (kind, stamp) in found.items()
        if records.get(path, {}).get("stamp") != stamp
    ]
    gone, result = records.keys() - found.keys(), Update(len(jobs))
    if known is None or jobs or gone:
        sizes = [job.stamp.size for job in jobs]
        done, total = 0, sum(sizes)
        load = functools.partial(_documents, settings, forgotten, frozenset(clean))
        # The workers fork before tantivy starts its threads.
        with parallel.mapped(load, jobs, sizes, _AHEAD) as results, _writing(target, total, records) as writer:
            for path in gone:
                _delete(writer, path, 0, records.pop(path)["count"])
            for job, size, (loaded, documents) in zip(jobs, sizes, results, strict=True):
                records[job.path] = _replace(writer, job, loaded, documents)
                if loaded.holds_forgotten:
                    result.holding_forgotten.append(job.path)
                progress("Indexing", done := done + size, total)
    if target != live:
        discard(live)
        os.rename(target, live)
    result.problems = [record["problem"] for record in records.values() if "problem" in record]
    return result


def rebuild_or_explain(settings: Settings, forgotten: Forgotten, progress: Callable[[str, int, int], None]) -> Update:
    try:
        return update(settings, forgotten, progress, rebuild=True)
    except ValueError as error:  # How tantivy reports a full disk, among other things.
        advice = "Nothing is lost. Check the disk's free space, then run `subconscious index`."
        raise Problem(f"The index in {settings.cache_dir} can't be written ({error}). {advice}") from None


def discard(path: str) -> None:
    """Rename first, so that no reader sees half an index."""
    if os.path.lexists(path):
        files.remove(path + ".old")
        os.rename(path, path + ".old")
        files.remove(path + ".old")


def discard_all(settings: Settings) -> None:
    """Deleted text survives in an index's files, so erasing it takes a new index."""
    _sweep(settings, everything=True)


def discard_unused(settings: Settings) -> None:
    """An index of another format stays for a week, as another installed version may be using it."""
    _sweep(settings, everything=False)


def _sweep(settings: Settings, *, everything: bool) -> None:
    for name in files.names(settings.cache_dir):
        path = f"{settings.cache_dir}/{name}"
        ours = name.startswith(layout.PREFIX) and name[len(layout.PREFIX) :][:1].isdigit() and os.path.isdir(path)
        if ours and (everything or (path != layout.folder(settings) and not within(os.stat(path).st_mtime, _UNUSED_S))):
            files.remove(path) if name.endswith(".old") else discard(path)


def _intact(path: str) -> dict[str, dict[str, Any]] | None:
    """The manifest's sources, if the index's files are just as the last finished update left them."""
    saved = files.read_json(f"{path}/{_MANIFEST}")
    stamps = _stamps(path)
    return dict(saved["sources"]) if "meta.json" in stamps and saved.get("files") == stamps else None


def _stamps(path: str) -> dict[str, str]:
    return {name: files.stamp(f"{path}/{name}") for name in files.names(path) if name != _MANIFEST}


@contextmanager
def _writing(path: str, size: int, records: dict[str, dict[str, Any]]) -> Iterator[tantivy.IndexWriter]:
    """Commit, then save the manifest. It comes last, so an update that was cut short leads to a rebuild."""
    opened = _open(path)
    writer = opened.writer(_HEAP, max(1, min(os.cpu_count() or 1, 8) // 2) if size > parallel.WORTH_IT else 1)
    try:
        yield writer
        writer.commit()
    finally:
        writer.wait_merging_threads()
    opened.reload()
    if opened.searcher().num_docs != sum(record["count"] for record in records.values()):
        raise Unusable("the index lost files during an update")
    for name in os.listdir(path):
        os.chmod(f"{path}/{name}", 0o600)
    files.write_json(f"{path}/{_MANIFEST}", {"files": _stamps(path), "sources": records})


def _open(path: str) -> tantivy.Index:
    schema = tantivy.SchemaBuilder()
    schema.add_text_field("body", tokenizer_name=terms.TOKENIZER, index_option="freq")
    schema.add_text_field("tag", tokenizer_name="raw", index_option="basic")
    schema.add_integer_field("time", fast=True)
    schema.add_bytes_field("data", stored=True)
    opened = tantivy.Index(schema.build(), path)
    opened.config_reader("manual")
    opened.register_tokenizer(terms.TOKENIZER, terms.analyzer())
    return opened


def _replace(writer: tantivy.IndexWriter, job: Job, loaded: sources.Loaded, documents: list[Fields]) -> dict[str, Any]:
    """Returns the source's new record."""
    _delete(writer, job.path, loaded.first, job.record.get("count", 0))
    for body, tags, when, data in documents:
        writer.add_document(tantivy.Document(body=body, tag=tags, time=when, data=data))
    if problem := loaded.record.get("problem"):
        log.write("index", problem)
    return loaded.record | {"kind": job.kind, "stamp": job.stamp, "count": loaded.first + len(documents)}


def _delete(writer: tantivy.IndexWriter, path: str, first: int, count: int) -> None:
    for position in range(first, count):
        writer.delete_documents_by_term("tag", layout.position_tag(path, position))


def _documents(
    settings: Settings, forgotten: Forgotten, clean: frozenset[str], job: Job
) -> tuple[sources.Loaded, list[Fields]]:
    try:
        loaded = sources.load(job.path, job.kind, settings, forgotten, job.record, clean=job.path in clean)
    except Problem as problem:
        return sources.Loaded(record={"problem": str(problem)}), []
    documents = [
        (
            terms.prepare(item.searchable),
            list(map(layout.tag_term, _tags(item))),
            layout.ordinal(item.time),
            item.encode(),
        )
        for item in loaded.passages
    ]
    loaded.passages = []
    return loaded, documents


def _tags(item: Passage) -> Iterable[str]:
    yield from (layout.position_tag(item.source, item.position), "id:" + item.id, "kind:" + item.kind)
    yield from ("key:" + key for key in item.keys)
    if item.kind == "turn":
        yield "session:" + item.session
    elif item.kind != "note":
        yield "type:" + item.who
        yield from ("from:" + turn for turn in item.turns)
    if item.ends:
        yield "ends:" + item.ends
