"""Bayesian networks: one slice at a time, over time, and their training."""

from sweep import chain_training, chains, static_networks

FEATURES = [*static_networks.FEATURES, *chains.FEATURES, *chain_training.FEATURES]
