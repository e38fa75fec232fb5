"""Pure functions: a trace or a model goes in, and arrays come out."""
