"""Installs packages of conda-forge and programs of the system."""
