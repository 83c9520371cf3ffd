"""From figures to tables, sentences and charts."""
