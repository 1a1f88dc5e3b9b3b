"""Look for text in everything that a home keeps."""

import json

import tantivy


def traces(home, word):
    """The files, index documents and index terms that hold a word, also as JSON spells it."""
    spellings = {word.lower(), json.dumps(word.lower())[1:-1]}
    found = [str(path) for form in spellings for path in home.files_holding(form) if ".git" not in path.parts]
    for folder in home.cache.glob("index-*/*/search/meta.json"):
        searcher = tantivy.Index.open(str(folder.parent)).searcher()
        hits = searcher.search(tantivy.Query.all_query(), max(1, searcher.num_docs)).hits
        documents = [bytes(searcher.doc(address)["data"][0]).decode().lower() for _, address in hits]
        found += ["a document" for text in documents if any(form in text for form in spellings)]
        found += ["a term" for _ in searcher.terms_with_prefix("body", word.lower(), limit=5)]
    return found
