"""The network and logistic regression, many copies at once, with row weights."""
