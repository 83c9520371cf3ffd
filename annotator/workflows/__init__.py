"""One function for each action, shared by pages, the API and commands."""
