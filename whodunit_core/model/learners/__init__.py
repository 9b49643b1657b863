"""The built-in models. Each module is one entry of `choices.MODELS`."""
