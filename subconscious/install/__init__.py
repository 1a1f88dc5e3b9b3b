"""Registering with the hosts, building the environment, and checking both."""
