"""Keep the index in step with its sources, shard by shard. The caller holds the store lock."""

import functools
import itertools
import os
from collections import defaultdict
from collections.abc import Callable, Collection, Generator, Iterable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

import msgspec
import tantivy

from subconscious import files, log, parallel
from subconscious.index import layout, loading, manifest, sources
from subconscious.index.loading import Loaded, Loader
from subconscious.index.manifest import Entry, Manifest, ShardEntry
from subconscious.index.passage import Passage
from subconscious.index.sources import Source
from subconscious.settings import Settings
from subconscious.text import sentences, terms

_AHEAD = 8_000_000
_MOST_PLACES = 50
_LEAST_HEAP, _HEAP = 15_000_000, 100_000_000  # tantivy's minimum, and that for a large job

Document = tuple[str, list[str], int, bytes]
Progress = Callable[[str, int, int], None]
Prepared = tuple[Loaded, list[Document]]


class Change(NamedTuple):
    """What an update did to a shard. In a new shard's folder, nothing has been derived yet."""

    shard: layout.Shard
    changed: list[Entry]
    gone: list[Entry]
    manifest: Manifest


class Update(msgspec.Struct):
    changed: int = 0
    problems: list[str] = []
    holding_forgotten: list[str] = []


class _Work(msgspec.Struct):
    """The work on one shard. `fresh` means that it is built aside, so that prompts keep using the old one meanwhile."""

    fresh: bool = False
    gone: list[Entry] = []
    ready: list[Prepared] = []
    waiting: list[tuple[Source, Entry | None]] = []


class _ShardWriter:
    def __init__(self, writer: tantivy.IndexWriter, entry: ShardEntry) -> None:
        self._writer, self._entry = writer, entry

    def delete(self, path: str, positions: range) -> None:
        for position in positions:
            self._writer.delete_documents_by_term("tag", layout.position_tag(path, position))
        self._entry.count -= len(positions)

    def add(self, documents: list[Document]) -> None:
        for body, tags, when, data in documents:
            self._writer.add_document(tantivy.Document(body=body, tag=tags, time=when, data=data))
        self._entry.count += len(documents)


def is_current(settings: Settings, *, with_sessions: bool) -> bool:
    """Tell whether the index holds every memory and note, and optionally every session, as it is now."""
    try:
        with manifest.opened(settings) as known:
            layout.shards(settings, [])
            found = sources.others(settings, known.shards().values()) | (sources.sessions() if with_sessions else {})
            indexed = known.stamps(manifest.KINDS if with_sessions else ("memory", "note"))
    except layout.Unusable:
        return False
    return indexed == {path: source.stamp for path, source in found.items()}


def damaged(settings: Settings) -> list[str]:
    """Name the shards that have lost a file. An index that can't be read at all is left to the next update."""
    try:
        with manifest.opened(settings) as known:
            shards = known.shards()
    except layout.Unusable:
        return []
    return [name for name, shard in shards.items() if not _is_intact(f"{layout.folder(settings)}/{name}", shard)]


class Writer:
    """A writer makes one update. `result` is complete once `changes` has run to its end."""

    def __init__(self, loader: Loader, progress: Progress) -> None:
        self._settings, self._loader, self._progress = loader.settings, loader, progress
        self._changed: set[str] = set()
        self.result = Update()

    def changes(
        self, sessions: Collection[str] | None, rebuild: Collection[str] | None
    ) -> Generator[Change, None, None]:
        """Index shard after shard, and yield each so that the caller can add what else its folder holds.

        A change counts as made, and a rebuilt shard takes the old one's place, only when the caller asks for the next.
        `sessions` are the only archive files to look at, and `rebuild` the shards to make anew. None means all.
        """
        if not os.path.exists(layout.catalog_file(self._settings)):
            sessions = None
        with manifest.opened(self._settings, writing=True) as self._known:
            self._shards = self._known.shards()
            projects = self._projects()
            yield from self._run(self._plan(sessions, set(self._shards if rebuild is None else rebuild)))
            if self._projects() != projects:  # A new place may have memory files of its host's.
                yield from self._run(self._plan((), set()))
            self._write_catalog()
            self.result.changed, self.result.problems = len(self._changed), self._known.problems()

    def _projects(self) -> dict[str, set[str]]:
        return {name: {*shard.keys, *shard.places} for name, shard in self._shards.items()}

    def _folder(self, shard: str, aside: bool = False) -> str:
        return f"{layout.folder(self._settings)}/{shard}{'.new' if aside else ''}"

    def _plan(self, sessions: Collection[str] | None, rebuild: set[str]) -> dict[str, _Work]:
        found = sources.sessions(sessions) | sources.others(self._settings, self._shards.values())
        indexed = self._known.stamps(manifest.KINDS if sessions is None else ("memory", "note"))
        indexed |= {path: old.stamp for path in sessions or () if (old := self._known.get(path))}
        plan = defaultdict[str, _Work](_Work)
        for path in indexed.keys() - found.keys():
            if old := self._known.get(path):
                plan[old.shard].gone.append(old)
        for source in found.values():
            if indexed.get(source.path) != source.stamp:
                self._add(plan, source, self._known.get(source.path))

        suspects = self._shards.keys() if sessions is None else self._shards.keys() & plan.keys()
        broken = {name for name in suspects if not _is_intact(self._folder(name), self._shards[name])}
        for name in broken | (rebuild & self._shards.keys()):
            self._start_afresh(plan, name, found)
        for name in plan.keys() - self._shards.keys():
            plan[name].fresh = True
        return plan

    def _add(self, plan: dict[str, _Work], source: Source, old: Entry | None) -> None:
        shard = loading.shard_of(source)
        if source.kind == "memory":
            prepared = _prepare(self._loader, (source, old))
            shard = prepared[0].entry.shard
            plan[shard].ready.append(prepared)
        else:
            plan[shard].waiting.append((source, old))
        if old and old.shard != shard:
            plan[old.shard].gone.append(old)

    def _start_afresh(self, plan: dict[str, _Work], name: str, found: dict[str, Source]) -> None:
        work, paths = plan[name], self._known.paths_in(name)
        planned = {entry.path for entry in work.gone} | {loaded.entry.path for loaded, _ in work.ready}
        planned |= {source.path for source, _ in work.waiting}
        work.fresh, work.gone, work.waiting = True, [], [(source, None) for source, _ in work.waiting]
        rest = [path for path in paths if path not in planned]
        found = sources.sessions([path for path in rest if path not in found]) | found
        for path in filter(found.__contains__, rest):
            self._add(plan, found[path], None)

    def _run(self, plan: dict[str, _Work]) -> Iterator[Change]:
        jobs = [job for work in plan.values() for job in work.waiting]
        sizes = [source.stamp.size for source, _ in jobs]
        # The workers fork before tantivy starts its threads.
        with parallel.mapped(functools.partial(_prepare, self._loader), jobs, sizes, _AHEAD) as results:
            reported = self._with_progress(results, sizes)
            for name, work in plan.items():
                prepared = itertools.chain(work.ready, itertools.islice(reported, len(work.waiting)))
                yield self._write(name, work, prepared)
                self._publish(name, work)

    def _with_progress(self, results: Iterable[Prepared], sizes: list[int]) -> Iterator[Prepared]:
        total = sum(sizes)
        for result, done in zip(results, itertools.accumulate(sizes), strict=True):
            self._progress("Indexing", done, total)
            yield result

    def _write(self, name: str, work: _Work, results: Iterable[Prepared]) -> Change:
        folder = self._folder(name, work.fresh)
        if work.fresh:
            files.remove(folder)
            self._known.drop_shard(name)
            self._shards[name] = ShardEntry()
        shard, changed = self._shards[name], []
        with _writing(folder, shard, sum(source.stamp.size for source, _ in work.waiting)) as writer:
            for old in work.gone:
                writer.delete(old.path, range(old.count))
                if (now := self._known.get(old.path)) and now.shard == name:
                    self._known.drop(old.path)
            for loaded, documents in results:
                self._replace(writer, shard, loaded, documents)
                changed.append(loaded.entry)
        _note_growth(folder, changed, work.gone)
        return Change(layout.Shard(name, folder, shard.keys), changed, work.gone, self._known)

    def _publish(self, name: str, work: _Work) -> None:
        """The manifest comes last, so an update that was cut short leads to a rebuild of that shard."""
        live, shard = self._folder(name), self._shards[name]
        if work.fresh:
            layout.replace(live, self._folder(name, aside=True))
        shard.derived = _derived_files(live)
        self._known.put_shard(name, shard)
        if work.gone and not shard.count and not self._known.paths_in(name):
            self._known.drop_shard(name)
            del self._shards[name]
            self._write_catalog()
            layout.discard(live)
        self._known.commit()

    def _replace(self, writer: _ShardWriter, shard: ShardEntry, loaded: Loaded, documents: list[Document]) -> None:
        entry, old = loaded.entry, self._known.get(loaded.entry.path)
        if old and old.shard == entry.shard:
            writer.delete(entry.path, range(loaded.first, old.count))
        writer.add(documents)
        self._known.put(entry)
        self._changed.add(entry.path)
        shard.keys += [key for key in entry.keys if key not in shard.keys]
        if entry.session:
            others = [place for place in shard.places if place not in entry.places]
            shard.places = [*others, *entry.places][-_MOST_PLACES:]
        if entry.problem:
            log.write("index", entry.problem)
        if loaded.holds_forgotten:
            self.result.holding_forgotten.append(entry.path)

    def _write_catalog(self) -> None:
        catalog = {"shards": {name: shard.keys for name, shard in self._shards.items()}}
        if files.read_json(layout.catalog_file(self._settings)) != catalog:
            files.write_json(layout.catalog_file(self._settings), catalog)


def _prepare(loader: Loader, job: tuple[Source, Entry | None]) -> Prepared:
    loaded = loader.load(*job)
    documents, loaded.passages = list(map(_document, loaded.passages)), []
    return loaded, documents


def _document(item: Passage) -> Document:
    """Prepare a passage for tantivy. This part of the work can be done in another process."""
    tags = list(map(layout.tag_term, _tags(item)))
    return terms.prepare(item.searchable), tags, layout.ordinal(item.time), item.encode()


def _tags(item: Passage) -> Iterable[str]:
    yield from (layout.position_tag(item.source, item.position), "id:" + item.id, "kind:" + item.kind)
    yield from ("key:" + key for key in item.keys)
    if item.kind == "turn":
        yield "session:" + item.session
        yield from ["run:" + item.run] if item.run and not item.position else ()
        said = sentences.split(item.typed)
        yield from map(layout.sentence_tag, said if len(said) > 1 else ())
    elif item.kind != "note":
        yield "type:" + item.type
        yield from ("from:" + turn for turn in item.turns)


@contextmanager
def _writing(folder: str, entry: ShardEntry, size: int) -> Iterator[_ShardWriter]:
    """Open a shard, commit at the end, and bring `entry` up to date. `size` is about how many bytes will be added."""
    path = layout.search_folder(folder)
    files.make_folder(path)
    index = _open(path)
    threads = max(1, min(os.cpu_count() or 1, parallel.MOST_WORKERS) // 2)
    writer = index.writer(_HEAP, threads) if size > parallel.WORTH_IT else index.writer(_LEAST_HEAP, 1)
    try:
        yield _ShardWriter(writer, entry)
        writer.commit()
    finally:
        writer.wait_merging_threads()
    index.reload()
    if index.searcher().num_docs != entry.count:
        raise layout.Unusable("the index lost files during an update")
    for name in os.listdir(path):
        os.chmod(f"{path}/{name}", 0o600)
    entry.files = _stamps(path)


def _open(path: str) -> tantivy.Index:
    schema = tantivy.SchemaBuilder()
    schema.add_text_field("body", tokenizer_name=terms.TOKENIZER, index_option="freq")
    schema.add_text_field("tag", tokenizer_name="raw", index_option="basic")
    schema.add_integer_field("time", fast=True)
    schema.add_bytes_field("data", stored=True)
    index = tantivy.Index(schema.build(), path)
    index.config_reader("manual")
    index.register_tokenizer(terms.TOKENIZER, terms.ANALYZER)
    return index


def _note_growth(folder: str, changed: list[Entry], gone: list[Entry]) -> None:
    old = files.read_json(layout.grown_file(folder))
    paths = {entry.path for entry in (*changed, *gone)}
    new = {path: stamps for path, stamps in old.items() if path not in paths}
    new |= {entry.path: [entry.start.first_stamp, entry.stamp] for entry in changed if entry.start}
    if new != old:
        files.write_json(layout.grown_file(folder), new)


def _is_intact(folder: str, entry: ShardEntry) -> bool:
    """Tell whether a shard's search index is as the last finished update left it, and no other file is lost."""
    if "meta.json" not in entry.files or entry.files != _stamps(layout.search_folder(folder)):
        return False
    now = _derived_files(folder)
    return all(now.get(name, 0) >= count for name, count in entry.derived.items())


def _derived_files(folder: str) -> dict[str, int]:
    """Count the usable files under each name in a shard's folder. One with no suffix is a marker, and may be empty."""

    def usable(path: str) -> int:
        if not os.path.isdir(path):
            return int(os.path.getsize(path) > 0)
        return sum("." not in name or usable(f"{path}/{name}") for name in files.names(path))

    paths = {name: f"{folder}/{name}" for name in files.names(folder)}
    return {name: usable(path) for name, path in paths.items() if path != layout.search_folder(folder)}


def _stamps(path: str) -> dict[str, str]:
    return {name: str(files.stamp(f"{path}/{name}")) for name in files.names(path)}
