# The top k by the one-way F test.
name: f_test
k: 50
