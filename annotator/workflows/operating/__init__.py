"""Setting up, upgrading, backing up and moving an installation."""
