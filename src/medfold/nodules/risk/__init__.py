"""A person's risk of lung cancer."""
