"""What every UDP end shares: sockets, and a server as its clients know it."""
