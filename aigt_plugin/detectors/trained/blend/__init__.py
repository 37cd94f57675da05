"""Style and likelihood together."""
