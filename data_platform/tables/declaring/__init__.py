"""The kinds of file that declare a table, and how each stages its rows."""
