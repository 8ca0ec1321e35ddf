"""The fetch stages: one for each cohort, so that adding a cohort reads no other again."""

import pandas as pd

from biomark.config.schema import Config, Member
from biomark.engine.stage import Artifacts, Run, Stage, stage
from biomark.remarks import Remarks
from biomark.study.fetch import FILES, Source, fetched, samples_artifact, stored_remarks, stored_samples


def _fetch_stage(member: Member) -> Stage:
    def make(run: Run) -> Artifacts:
        return {member.folder + name: content for name, content in fetched(run, run.source_of(member.slug)).items()}

    return Stage(f"fetch-{member.slug}", make, "fetch", tuple(member.folder + name for name in FILES))


@stage("fetch", "source.json", "samples.parquet")
def gather(run: Run) -> Artifacts:
    remarks, tables = Remarks(), []
    for member in run.config.cohorts:
        own = run.within(member)
        remarks += stored_remarks(own).of(member.name)
        tables.append(samples_artifact(stored_samples(own)).assign(cohort=member.name))
    return {"source.json": Source(remarks), "samples.parquet": pd.concat(tables, ignore_index=True).fillna("")}


def fetch_stages(config: Config) -> list[Stage]:
    return [*map(_fetch_stage, config.cohorts), gather]
