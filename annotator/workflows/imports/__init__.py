"""Files into a study. `importing.py` leads."""
