"""The tests that `make test` runs on DuckDB, here with BigQuery behind `workshop`."""
