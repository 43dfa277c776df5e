"""What players must decide, from what state, and for what reward. It knows no method."""
