"""A message to named signals and hashed features."""
