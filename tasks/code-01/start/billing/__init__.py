"""Money arithmetic in whole cents."""
