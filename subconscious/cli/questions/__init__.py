"""What `install` asks on a terminal."""
