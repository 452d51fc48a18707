"""What spbench talks about: settings, columns, warnings, runs and the types of the registry."""
