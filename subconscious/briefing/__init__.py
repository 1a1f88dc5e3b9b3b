"""The handover at the start of a session: prepared in the background, and laid out by the hook."""
