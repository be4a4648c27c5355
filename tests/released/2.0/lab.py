"""A plugin in Python of every kind."""

import numpy as np

import rql


@rql.function
def scaled(x, factor=2.0):
    return x * factor


@rql.aggregate
def spread(windows):
    return np.ptp(windows, axis=1)


@rql.recurrence(results=("total", "count"))
class tally:
    def __init__(self, start=0.0):
        self.total, self.count = start, 0

    def step(self, x):
        totals, counts = self.total + np.cumsum(x), self.count + np.arange(1, len(x) + 1)
        self.total, self.count = totals[-1], counts[-1]
        return totals, counts


@rql.operator(oldest=-1, newest=1, edges="repeated")
def smooth(excerpts):
    return (excerpts * [0.25, 0.5, 0.25]).sum(axis=1)


@rql.compiler_pass(after="simplifyFieldExpressions")
def halve(plan):
    for node, found in plan.matches("x / 2.0"):
        node.warning("halved")
        node.replace_with("x * 0.5", **found)


@rql.compiler_pass(columns=True)
def quarter(plan):
    for node, found in plan.matches("x / 4.0"):
        node.warning("quartered")
        node.replace_with("x * 0.25", **found)


@rql.reader(".words")
def read_words(path):
    yield rql.Header(interval=0.25)
    with open(path) as file:
        yield {"x": np.array([float(len(word)) for word in file.read().split()])}


@rql.writer(".rows")
def write_rows(path, batches):
    np.savetxt(path, np.concatenate([batch.array for batch in batches]), fmt="%g")
