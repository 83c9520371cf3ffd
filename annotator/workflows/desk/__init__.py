"""Handing out items, and storing what raters and adjudicators say of them."""
