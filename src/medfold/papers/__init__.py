"""Published tables: their config, their runs and their pages."""
