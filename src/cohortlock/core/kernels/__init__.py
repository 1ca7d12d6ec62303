"""Compiled loops for the few primitives that an audit repeats. Each names its plain equivalent, and is tested on it."""
