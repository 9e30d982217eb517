"""The search for a point that meets the givens, and for one at which a step fails."""
