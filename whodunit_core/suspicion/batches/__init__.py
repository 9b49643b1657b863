"""Evidence against many rows at once, which a readable rule picks out."""
