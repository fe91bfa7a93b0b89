"""Runs the checks as pytest items."""
