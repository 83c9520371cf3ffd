"""Readers of users' files. Each yields records."""
