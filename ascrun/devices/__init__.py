"""The NPUs of this host."""
