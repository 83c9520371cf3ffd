"""From a dataset to its table of figures, and from figures to tables and sentences."""
