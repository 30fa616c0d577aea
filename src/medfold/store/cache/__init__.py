"""The one cache: whatever takes long to make, and can be made again."""
