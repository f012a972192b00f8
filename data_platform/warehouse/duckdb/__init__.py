"""The embedded warehouse: immutable Parquet files under a DuckDB catalog of views."""
