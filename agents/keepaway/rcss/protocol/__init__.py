"""The players' protocol as text, read and written in compiled code."""
