"""One module per command, each with a `main(request)` that opens what it needs, calls the stages, and prints."""
