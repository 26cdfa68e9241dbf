import harness.aliases  # noqa: F401 (it installs the hook for released paths)
