"""From a dataset to its table of figures."""
