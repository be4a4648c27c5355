import itertools
from fractions import Fraction

import rql


# A further parameter would be an option, which a declaration gives as in WITH (gain = 2).
@rql.reader(".@NAME@")
def @NAME@(path):
    """Reads .@NAME@ files: a first line "rate N", then one number on each line."""
    with open(path) as file:
        yield rql.Header(interval=1 / Fraction(file.readline().removeprefix("rate")))
        # A batch is any table that rql.run takes: a dictionary of arrays or lists, a DataFrame, or Arrow.
        while lines := list(itertools.islice(file, 65536)):
            yield {"value": [float(line) for line in lines]}
