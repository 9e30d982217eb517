"""Exercises, and the judging of a reader's answer."""
