"""One folder a domain. Every module in it is found and loaded."""
