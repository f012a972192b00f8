"""Checks: from their declaration to their outcomes on staged rows."""
