"""Calls: work that a caller waits for, and that the service does not keep. docs/call-protocol.md has the protocol."""
