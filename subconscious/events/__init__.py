"""One module per hook, the table of hooks, and the way into a detached worker."""
