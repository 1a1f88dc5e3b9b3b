"""The model's live work: the note and the critic's review."""
