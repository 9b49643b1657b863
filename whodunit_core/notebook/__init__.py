"""An audit in the user's own terms: their DataFrame, files and notebook cells."""
