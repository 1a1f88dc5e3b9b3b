"""Change one shard's tantivy index."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

import tantivy

from subconscious import files, parallel
from subconscious.index import damage, layout, terms
from subconscious.index.manifest import ShardEntry
from subconscious.index.passage import Passage

_HEAP = 100_000_000

Document = tuple[str, list[str], int, bytes]


def document(item: Passage) -> Document:
    """The part of the work that can be done in another process."""
    tags = list(map(layout.tag_term, _tags(item)))
    return terms.prepare(item.searchable), tags, layout.ordinal(item.time), item.encode()


def is_intact(folder: str, entry: ShardEntry) -> bool:
    """Whether its files are just as the last finished update left them."""
    return "meta.json" in entry.files and entry.files == _stamps(layout.search_folder(folder))


class ShardWriter:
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


@contextmanager
def writing(folder: str, entry: ShardEntry, size: int) -> Iterator[ShardWriter]:
    """Commits at the end, and brings `entry` up to date. `size` is about how many bytes will be added."""
    path = layout.search_folder(folder)
    files.make_folder(path)
    index = _open(path)
    writer = index.writer(_HEAP, max(1, min(os.cpu_count() or 1, 8) // 2) if size > parallel.WORTH_IT else 1)
    try:
        yield ShardWriter(writer, entry)
        writer.commit()
    finally:
        writer.wait_merging_threads()
    index.reload()
    if index.searcher().num_docs != entry.count:
        raise damage.Unusable("the index lost files during an update")
    for name in os.listdir(path):
        os.chmod(f"{path}/{name}", 0o600)
    entry.files = _stamps(path)


def _stamps(path: str) -> dict[str, str]:
    return {name: str(files.stamp(f"{path}/{name}")) for name in files.names(path)}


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


def _tags(item: Passage) -> Iterable[str]:
    yield from (layout.position_tag(item.source, item.position), "id:" + item.id, "kind:" + item.kind)
    yield from ("key:" + key for key in item.keys)
    if item.kind == "turn":
        yield "session:" + item.session
    elif item.kind != "note":
        yield "type:" + item.who
        yield from ("from:" + turn for turn in item.turns)
