"""The prover. Only this package can call a step proved; `rules.py` lists all that it may do."""
