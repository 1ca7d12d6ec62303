"""One reader for each way that a file can be laid out."""
