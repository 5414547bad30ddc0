"""A method as a plain function: the correlation of a target with rank(TF) × rank(trait)."""

import numpy as np


def score(tfs, tgs, trait, power=1):
    """(samples, TFs), (samples, targets) and (samples,) → (TFs, targets); higher is stronger."""
    products = standardised(ranks(tfs)) ** power * standardised(ranks(trait))[:, None]
    return np.abs(standardised(products).T @ standardised(ranks(tgs))) / len(trait)


def ranks(values):
    return values.argsort(axis=0).argsort(axis=0)


def standardised(values):
    return (values - values.mean(axis=0)) / values.std(axis=0)
