"""An audit as one HTML file that works offline."""
