"""Accounts, their links and tokens, and who is in which study."""
