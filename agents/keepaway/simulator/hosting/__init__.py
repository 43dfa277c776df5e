"""The simulator as a server, less its sockets."""
