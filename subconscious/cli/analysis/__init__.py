"""The commands that start and follow analysis."""
