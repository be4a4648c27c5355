import numpy as np
import rql


# There is a row for each window. Those that have NULLs come apart from the others, and without the NULLs.
@rql.aggregate
def @NAME@(windows):
    """The largest magnitude."""
    return np.abs(windows).max(axis=1)
