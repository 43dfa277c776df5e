"""Where games are played: the only sockets, processes and clocks."""
