"""Pairs of columns in which one determines the other: at all of its values, in bands, or at one of its values."""
