# As auto, but log_cpm for counts and none for continuous data.
name: plain
