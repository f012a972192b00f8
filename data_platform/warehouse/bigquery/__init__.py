"""The warehouse on BigQuery. Imported only when the settings name it."""
