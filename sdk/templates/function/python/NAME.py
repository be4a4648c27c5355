import rql


# x is an array of many records' values, without the NULLs. A parameter with a default would be a setting.
@rql.function
def @NAME@(x):
    """Doubles its argument."""
    return 2 * x
