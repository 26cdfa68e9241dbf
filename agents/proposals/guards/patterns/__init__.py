"""What the guards look for, by subject. `syntax` says how a pattern is written and how to add one."""
