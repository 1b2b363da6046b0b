"""Multi-frame full-rank spatial covariance analysis (Furunaga et al.)."""
