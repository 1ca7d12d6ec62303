# Every feature that passes the filter.
name: all
