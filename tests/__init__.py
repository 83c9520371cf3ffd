"""A regular package, or a `tests` that some dependency installs would shadow it."""
