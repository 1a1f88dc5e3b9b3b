"""The commands, files, errors and requests that bring a memory up."""
