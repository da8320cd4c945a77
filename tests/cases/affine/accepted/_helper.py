"""A module beside an entry."""


def affine(x):
    return 2 * x + 1
