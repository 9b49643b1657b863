"""The scripts that make the sample tables."""
