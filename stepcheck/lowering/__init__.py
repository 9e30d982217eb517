"""Writing declarations, matrices and averages in the plain terms that the prover and the refuter know."""
