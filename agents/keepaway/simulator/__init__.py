"""The server's physics, sensors and referee, compiled."""
