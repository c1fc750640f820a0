"""CANN installs and their environment."""
