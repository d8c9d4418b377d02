"""Builds the engine and the package."""
