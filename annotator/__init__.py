"""The Django app: storage, pages, the API and the commands."""
