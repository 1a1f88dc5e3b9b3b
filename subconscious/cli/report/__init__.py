"""`report`, and its page."""
