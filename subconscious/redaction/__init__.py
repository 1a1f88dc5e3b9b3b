"""Removing secrets and private text."""
