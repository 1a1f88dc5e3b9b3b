"""All of forgetting: the list of what was forgotten, what `forget` would take, and erasing it."""
