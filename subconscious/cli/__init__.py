"""The `subconscious` command."""
