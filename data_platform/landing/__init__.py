"""Finding, fingerprinting, downloading and reading landed files."""
