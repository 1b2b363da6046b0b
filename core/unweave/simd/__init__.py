"""What the compiled kernels stand on: vectors of frequency bins, small matrices, threads.

Every method here solves the same small problem in hundreds of bins. A kernel is written for one
bin, and each of its numbers is a vector of 8 or 16 bins, so that it all uses vector instructions.
"""
