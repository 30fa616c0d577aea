"""The output folder and the cache: atomic writes, locks and the format version."""
