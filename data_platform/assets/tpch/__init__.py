"""Customer outreach for a car-part seller, on TPC-H data."""
