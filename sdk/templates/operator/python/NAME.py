import rql


# Record n reads the operand's records from n * stride + oldest to n * stride + newest. Each such excerpt is a row.
@rql.operator(stride=2, oldest=0, newest=1)
def @NAME@(excerpts):
    """The mean of every two records."""
    return excerpts.mean(axis=1)
