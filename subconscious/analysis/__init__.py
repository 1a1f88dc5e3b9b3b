"""From a finished session to memories."""
