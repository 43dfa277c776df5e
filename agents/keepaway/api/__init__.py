"""What the commands do, as functions. The package itself exports them."""
