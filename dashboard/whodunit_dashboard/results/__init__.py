"""The tabs of pages 3 and 4, Suspects and Effect."""
