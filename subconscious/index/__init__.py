"""The search index: its sources, passages and terms, and its reader and writer."""
