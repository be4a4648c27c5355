import rql


# For several results, write @rql.recurrence(results=("position", "velocity")), and have step() give a tuple.
@rql.recurrence
class @NAME@:
    """A sum that leaks."""

    # These are the constants that follow x in the query.
    def __init__(self, keep):
        if not 0 <= keep <= 1:
            raise ValueError("the share to keep must be from 0 to 1")
        self.keep = keep
        self.level = 0.0

    # The batches come in order, without the NULLs. The results must not depend on where they are cut.
    def step(self, x):
        levels = []
        for value in x.tolist():
            self.level = self.keep * self.level + value
            levels.append(self.level)
        return levels
