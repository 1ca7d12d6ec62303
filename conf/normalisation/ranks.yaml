# Each value's rank within its own sample.
name: ranks
