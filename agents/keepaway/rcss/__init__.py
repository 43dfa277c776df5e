"""The server's rules, protocol and file formats. Nothing here opens a socket."""
