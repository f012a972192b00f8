"""New York ride-hail trips and tips, monthly."""
