"""How settings are written: the YAML file, and the kinds of value that it holds."""
