"""Finding, installing and building the native code."""
