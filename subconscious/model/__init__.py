"""The one bounded model call."""
