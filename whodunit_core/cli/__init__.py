"""The `whodunit` command."""
