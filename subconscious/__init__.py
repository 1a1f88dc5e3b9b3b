"""A background memory for coding agents."""
