"""Bayesian Coherent Point Drift (Hirose, IEEE TPAMI 43(7), 2021), exact and in a fast form."""
