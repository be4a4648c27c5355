import math

import rql


def has_exact_reciprocal(number):
    fraction, exponent = math.frexp(number)
    return abs(fraction) == 0.5 and abs(exponent) < 100


# After foldConstants it also sees the constants that come from files.
@rql.compiler_pass(columns=True, after="foldConstants")
def @NAME@(plan):
    """Multiplies instead of dividing by a power of two."""
    # A name in a pattern matches any expression.
    for division, found in plan.matches("x / c"):
        divisor = found["c"].value
        if divisor is None or division.type not in ("FLOAT", "DOUBLE"):
            continue
        if has_exact_reciprocal(divisor):
            division.remark(f"it multiplies by {1 / divisor:g} instead")
            division.replace_with("x * c", x=found["x"], c=1 / divisor)
        else:
            division.remark(f"it stays a division, because {divisor:g} is no power of two")
