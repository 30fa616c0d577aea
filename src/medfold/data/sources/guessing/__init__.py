"""What `medfold init` guesses about a download."""
