"""How raters join, and are checked, looked after, paid and erased."""
