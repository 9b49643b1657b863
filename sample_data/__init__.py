"""Tables to try Whodunit on, and the scripts that make them."""
