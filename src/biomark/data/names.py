"""What the name of a row or a column says about it. Patterns are for the form that `cells.words` gives."""

import re

from biomark.data.cells import words

PERSON = r"(?:subject|patient|donor|individual|participant|person|animal|mouse|pair)"
_NUMBERED = r"(?: ?(?:ids?|identifier|name|no|nr|num|number|code|barcode|accession))"

SAMPLE_ID = re.compile(rf"(?:{PERSON}|sample|specimen|array|case|record){_NUMBERED}?|mrn|barcode|[ps]id")
_PROBE = r"(?:probe|probe ?set|gene|feature|transcript|protein|mi ?rna|metabolite|entrez|ensembl|uniprot)s?"
PROBE_ID = re.compile(
    rf"{_PROBE}|(?:.* )?(?:{_PROBE}{_NUMBERED}s?|symbols?)|(?:id|hybridization|reporter|composite element) ref"
    r"|protein i ds|entrez gene|ilmn ?id|target ?id"
)
ANY_ID = re.compile(rf"{SAMPLE_ID.pattern}|{PROBE_ID.pattern}|(?:.* )?(?:ids?|i ds|identifier|accession)|name")
ROW_NUMBER = re.compile(r"|x|v1|1|no|nr|n|index|idx|unnamed 0|column ?1|(?:row|line|serial) ?(?:no|number|names?|id)?")
SUMMARY = re.compile(r"(?:grand |sub ?)?(?:totals?|sum|summe|gesamt|mean|average|avg|median|sd|std|stdev|std dev)")

PROBE_FACT = re.compile(
    r"chr|chrom|chromosome|strand|(?:(?:gene|tx|chrom|transcript|probe|sequence|effective) )?(?:start|end|stop|length)"
    r"|pos|position|(?:genomic )?coordinate|mapinfo|width|gc(?: content)?|score|number of .*"
    r"|mol weight.*|m z|mz|mass|rt|retention time.*"
    rf"|log ?2? ?(?:fc|fold ?change)|fold ?change|ave ?expr|base ?mean|padj|(?:row )?{SUMMARY.pattern}"
)
"""Numbers that exports put beside the samples, to describe each probe."""

SAMPLE_FACT = re.compile(
    r"(?:class|group|labels?|status|diagnosis|disease|condition|outcome|phenotype|response|target|y|stage|grade"
    r"|age|sex|gender|bmi|rin|pmi|batch|run|plate|visit|time|time ?point|event|treatment|dose|cohort|replicate"
    rf"|(?:scan |run )?(?:date|order)|{SAMPLE_ID.pattern}|id)"
    r"(?: (?:ids?|no|nr|number|code|status|state|group|label|in|at \w+|y|yrs?|years|months|weeks|days))*"
)
"""Numbers that people put beside the probes, to describe each sample."""


def is_named(name: str, kind: re.Pattern[str]) -> bool:
    return bool(kind.fullmatch(words(name)))


def which_named(names: list[str], kind: re.Pattern[str]) -> list[int]:
    """The positions of the names of this kind. Quick on a platform's probe ids, which nearly all hold a digit."""
    digit = re.compile(r"\d").search
    return [at for at, name in enumerate(names) if not digit(name) and is_named(name, kind)]
