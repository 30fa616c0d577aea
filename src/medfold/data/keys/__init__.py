"""Finds the ids that say which images belong together: in columns, folders, file names and headers."""
