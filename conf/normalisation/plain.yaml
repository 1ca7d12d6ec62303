# log_cpm for counts, none for continuous data.
name: plain
