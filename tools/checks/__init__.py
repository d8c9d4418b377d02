"""Formats and lints the sources."""
