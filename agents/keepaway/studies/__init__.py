"""Many runs: experiment files, trials and measures."""
