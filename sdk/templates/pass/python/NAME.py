import rql


# The pass goes where every expression has its type. To choose, write @rql.compiler_pass(after="PASS").
@rql.compiler_pass
def @NAME@(plan):
    """Names each public stream, and drops double negations."""
    for stream in plan.queries:
        seconds, records = stream.interval.as_integer_ratio()
        stream.note(f"public stream '{stream.name}' has a record every {seconds}/{records} s")

    # A name in a pattern matches any expression. This is only for a DOUBLE, since negating a whole number can overflow,
    # which gives NULL.
    for node, found in plan.matches("-(-x)"):
        if node.type == "DOUBLE":
            node.replace_with("x", **found)
