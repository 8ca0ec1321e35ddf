"""The protocol of Antovski et al. (2019) as printed, always beside its two controls."""
