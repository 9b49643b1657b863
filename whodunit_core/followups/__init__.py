"""Questions to ask before an audit, or of a finished one."""
