"""Keeping the archive and the index current, and forgetting."""
