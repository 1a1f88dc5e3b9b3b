"""Command lines, and the error lines in what they print."""
