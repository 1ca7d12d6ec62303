# capped_cpm for counts, standardised for continuous data.
name: auto
