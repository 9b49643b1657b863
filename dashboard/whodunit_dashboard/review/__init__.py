"""The Review and History tabs: which rows are listed, their evidence, and the decisions on them."""
