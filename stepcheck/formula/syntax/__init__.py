"""The one grammar, and the two tokenizers that feed it: for text and for LaTeX."""
