"""What one command does, without rendering."""
