"""London street crime, monthly, from data.police.uk."""
