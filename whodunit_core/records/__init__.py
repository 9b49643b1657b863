"""Settings, estimates, diagnostics and findings: data that every other part may use."""
