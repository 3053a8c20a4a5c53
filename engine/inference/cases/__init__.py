"""Exact inference for a great many small problems, such as one for each row of a table or each DAG of a posterior.

The junction tree plans in Python, once, for a large problem. Here each case is planned and solved within compiled
code, on just the variables that are unknown and matter.
"""
