"""Tables as Dagster sees them. The rest of `tables` does not import Dagster."""
