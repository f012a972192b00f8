"""A Dagster code location where one file is one checked table."""
