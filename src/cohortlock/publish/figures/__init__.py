"""The figures. Each is drawn from the table of the same name, which is saved beside it."""
