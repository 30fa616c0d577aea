"""CT scans with annotated nodules, as a data source."""
