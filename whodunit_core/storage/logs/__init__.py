"""All that happens to a saved audit, as a log that only grows and is kept in two copies.

One copy is the journal in the audit's own folder; the other is in the index. Every line carries a
checksum, so damage to either copy is found, and made good from the other.
"""
