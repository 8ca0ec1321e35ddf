"""The works that a report may cite: each one's short form, and the rest of its entry."""

WORKS = {
    "antovski": ("Antovski et al. 2019", "Proceedings of BIOSTEC 12, 201-208. doi:10.5220/0007398902010208"),
    "bbc": ("Tsamardinos et al. 2018", "Machine Learning 107, 1895-1922"),
    "cox": ("Cox 1972", "Journal of the Royal Statistical Society B 34, 187-220"),
    "edger": ("Robinson et al. 2010", "Bioinformatics 26, 139-140"),
    "fdr": ("Benjamini and Hochberg 1995", "Journal of the Royal Statistical Society B 57, 289-300"),
    "hassan": ("Hassan et al. 2022", "Scientific Reports 12. doi:10.1038/s41598-022-07829-6"),
    "limma": ("Smyth 2004", "Statistical Applications in Genetics and Molecular Biology 3, article 3"),
    "meta": ("DerSimonian and Laird 1986", "Controlled Clinical Trials 7, 177-188"),
    "newcombe": ("Newcombe 2006", "Statistics in Medicine 25, 559-573"),
    "permutation": ("Ojala and Garriga 2010", "Journal of Machine Learning Research 11, 1833-1863"),
    "platt": ("Platt 1999", "Advances in Large Margin Classifiers, 61-74. MIT Press"),
    "prevalidation": (
        "Tibshirani and Efron 2002",
        "Statistical Applications in Genetics and Molecular Biology 1, article 1",
    ),
    "ridge": ("Hoerl and Kennard 1970", "Technometrics 12, 55-67"),
    "slavkov": ("Slavkov et al. 2006", "Informatica Medica Slovenica 11(2), 43"),
    "tmm": ("Robinson and Oshlack 2010", "Genome Biology 11, R25"),
    "trend": ("Law et al. 2014", "Genome Biology 15, R29"),
    "tripod": ("Collins et al. 2024", "BMJ 385, e078378"),
}
