"""US life expectancy and GDP by state."""
