"""A formula as text that reads back, and as a textbook sets it."""
