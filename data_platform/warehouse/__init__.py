"""Where tables are staged, queried and published."""
