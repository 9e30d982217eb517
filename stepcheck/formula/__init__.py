"""Formulas as they were written: read from text or SymPy, and printed back."""
