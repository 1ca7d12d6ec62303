# LightGBM, sized for a few dozen rows.
name: lightgbm
trees: 50
learning_rate: 0.06
depth: 2
column_share: 0.3
