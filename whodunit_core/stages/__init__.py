"""The steps of an audit, which `pipeline.audit` runs in order."""
