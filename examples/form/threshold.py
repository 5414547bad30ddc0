"""A form as a plain function: the TF acts only where the trait is high."""


def surface(x, t):
    """The target's expected value at β = 1, for arrays of the TF and the trait."""
    return x * (t > 1)
