"""Statistics: pure functions from arrays to estimates. `docs/methods.md` explains each."""
