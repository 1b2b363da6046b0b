"""Permutation alignment: which component of each bin belongs to which source.

An `order` is (bins, sources): source n takes component `order[f, n]` of bin f. The matrices D(f)
are (sources, components, bins), padded for the kernels. Equation numbers are Emura's.
"""
