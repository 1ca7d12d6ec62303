"""One module per command, each with a `main(config)`; and the session, runs and outputs that they share."""
