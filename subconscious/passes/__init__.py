"""What each hook sets in motion."""
