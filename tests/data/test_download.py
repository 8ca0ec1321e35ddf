import gzip
import os
import subprocess
import time
from pathlib import Path
from types import SimpleNamespace

import pandas as pd
import pytest
from support import BIOMARK, cli, platform_annotation, series_matrix, simulate, write_study

from biomark import BiomarkError, DownloadError, inspect
from biomark.data import download
from biomark.data.geo import fetch_accession, fetch_platform

COHORT = simulate(probes=1000, effect=2)
BODY = series_matrix(*COHORT)
FOLDER = "/series/GSE1nnn/GSE1234/matrix/"
MATRIX = FOLDER + "GSE1234_series_matrix.txt.gz"
ANNOTATION = "/platforms/GPLnnn/GPL9/annot/GPL9.annot.gz"
SUFFIXED = FOLDER + "GSE1234-GPL9_series_matrix.txt.gz"
QUERY = "/query/acc.cgi?targ=self&acc=GPL9&form=text&view=full"
TABLE = b"^PLATFORM = GPL9\n!platform_table_begin\nID\tSymbol\n" + b"p1\tOLD\n" * 50 + b"!platform_table_end\n"


@pytest.fixture
def waits(monkeypatch):
    """The sleeps that a user would get. Only they move the clock."""
    asked = []
    monkeypatch.delenv("BIOMARK_WAIT_FACTOR")
    monkeypatch.setattr(download, "time", SimpleNamespace(sleep=asked.append, monotonic=lambda: sum(asked)))
    return asked


@pytest.fixture
def config(geo):
    geo.files[MATRIX] = BODY
    return write_study(".", *COHORT, data={"source": "gse1234", "samples": None})


def fetch(platform=None, offline=False):
    return fetch_accession("GSE1234", platform, offline)


def cached():
    return [path.name for path in Path(os.environ["BIOMARK_CACHE"]).iterdir() if path.suffix != ".lock"]


@pytest.mark.parametrize(
    "faults",
    [[403], [404], [503, 500], ["html"], ["stall"], ["encoded"], ["cut", "ignore range"], ["cut", "wrong range"]],
)
def test_recovers(geo, config, faults):
    geo.faults += faults
    assert fetch().read_bytes() == BODY and not geo.faults


def test_a_cut_connection_resumes(geo, config):
    geo.faults.append("cut")
    assert fetch().read_bytes() == BODY
    assert 0 < int(geo.requests[1][1][6:-1]) <= len(BODY) // 2


def test_429_waits_as_asked(geo, config, waits):
    geo.faults.append(429)
    assert fetch().read_bytes() == BODY and waits == [1]


@pytest.mark.parametrize(("fault", "reason"), [("html", "web page"), (503, "503")])
def test_retries_are_bounded_and_nothing_is_kept(geo, config, fault, reason):
    geo.faults += [fault] * 20
    with pytest.raises(DownloadError, match=reason):
        fetch()
    assert len(geo.requests) == 5 and not cached()


def test_unknown_accession_exits_3(config):
    assert "GEO has no GSE77" in cli("run", "--config", config, "--set", "data.source=GSE77", code=3).stderr


def test_a_damaged_cached_file_is_never_served(config):
    fetch().write_bytes(BODY[:-100])
    with pytest.raises(DownloadError, match="damaged"):
        fetch(offline=True)
    assert fetch().read_bytes() == BODY


def test_two_jobs_download_once(geo, config):
    geo.faults.append("slow")
    jobs = [subprocess.Popen([*BIOMARK, "fetch", "--config", config, "--out", out]) for out in "ab"]
    assert [job.wait() for job in jobs] == [0, 0]
    assert [path for path, _ in geo.requests].count(MATRIX) == 1


def test_a_dataset(geo):
    text = "^DATASET = GDS7\n^SUBSET = a\n!subset_description = ill\n!subset_sample_id = GSM2\n!subset_type = state\n"
    text += "^DATASET = GDS7\n!dataset_table_begin\nID_REF\tIDENTIFIER\tGSM1\tGSM2\n007\tA\t1\t2\n!dataset_table_end\n"
    geo.files["/datasets/GDSnnn/GDS7/soft/GDS7.soft.gz"] = gzip.compress(text.encode())
    assert inspect("gds7").samples["state"].to_dict() == {"GSM1": "", "GSM2": "ill"}


def test_several_platforms(geo):
    names = [f"GSE1234-{platform}_series_matrix.txt.gz" for platform in ("GPL8", "GPL9")]
    geo.files |= {FOLDER + name: BODY for name in names} | {FOLDER: "".join(f'<a href="{n}">' for n in names).encode()}
    with pytest.raises(BiomarkError, match="data.platform.*GPL8, GPL9"):
        fetch()
    assert fetch("GPL9") == fetch("GPL9", offline=True)


def test_annotation_falls_back_to_the_submitters_table_without_a_wait(geo, waits):
    geo.files[QUERY] = TABLE
    geo.faults += [None, "encoded"]
    assert fetch_platform("GPL9", False).read_bytes() == TABLE and not waits


@pytest.mark.parametrize("faults", [[404], [404] * 8, [403] * 3])
def test_a_passing_refusal_does_not_cost_the_curated_annotation(geo, faults):
    geo.files |= {QUERY: TABLE, ANNOTATION: platform_annotation(["p1"])}
    geo.faults += faults
    assert fetch_platform("GPL9", False).name == "GPL9.annot.gz"


@pytest.mark.parametrize("validator", ["ETag", "Last-Modified", None])
@pytest.mark.parametrize("faults", [["cut"], ["cut unsized"], ["cut", 404, 503, 403, "html"]])
def test_progress_renews_the_attempts(geo, config, faults, validator):
    geo.validator, geo.cut_after = validator, 1000
    geo.faults += faults * 8
    assert fetch().read_bytes() == BODY
    assert geo.requests[-1] == (MATRIX, "bytes=8000-") and cached() == [Path(MATRIX).name]


def test_only_small_steps_are_limited(geo, config, monkeypatch):
    geo.cut_after = 1000
    geo.faults += ["cut"] * 1000
    with pytest.raises(DownloadError, match="100,000 bytes so far are kept"):
        fetch()
    monkeypatch.setattr(download, "PATIENCE", download.Patience(small_step=1000, small_steps=1))
    assert fetch().read_bytes() == BODY


def test_a_server_that_ignores_range_and_always_cuts_is_given_up(geo, config, waits):
    geo.ranges = False
    geo.faults += ["cut"] * 20
    with pytest.raises(DownloadError, match="connection failed"):
        fetch()
    assert waits == [0.5, 0.5, 1, 2, 4]


def test_progress_that_is_always_lost_again_is_given_up(geo, config):
    geo.faults += ["cut", "wrong range"] * 20
    with pytest.raises(DownloadError, match="wrong place"):
        fetch()
    assert len(geo.requests) == 10


def test_a_drip_is_given_up(geo, config, monkeypatch):
    monkeypatch.setattr(download, "PATIENCE", download.Patience(timeout=0.5, attempts=2))
    geo.faults += ["drip"] * 20
    with pytest.raises(DownloadError, match="less than 500 bytes a second"):
        fetch()
    assert len(geo.requests) == 2


@pytest.mark.parametrize("fault", [503, 403, 404, "html"])
def test_a_later_call_resumes_a_failed_one(geo, config, fault):
    geo.faults += ["cut", *[fault] * 5]
    with pytest.raises(DownloadError, match="are kept"):
        fetch()
    with pytest.raises(DownloadError, match="is not in the cache"):
        fetch(offline=True)
    assert fetch().read_bytes() == BODY
    assert geo.requests[-1] == (MATRIX, f"bytes={len(BODY) // 2}-")


def test_a_later_command_resumes_a_killed_one(geo, config):
    geo.cut_after = 1000
    geo.faults.append("hang")
    partial = Path(os.environ["BIOMARK_CACHE"], f".{Path(MATRIX).name}.part")
    with subprocess.Popen([*BIOMARK, "fetch", "--config", config]) as job:
        while job.poll() is None and not (partial.exists() and partial.stat().st_size == 1000):
            time.sleep(0.01)
        job.kill()
    cli("fetch", "--config", config)
    assert geo.requests[1] == (MATRIX, "bytes=1000-") and fetch(offline=True).read_bytes() == BODY


def test_a_download_stopped_while_it_is_checked_is_not_repeated(geo, config):
    def stop(_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        download.download(geo.url + MATRIX, Path("part"), stop)
    download.download(geo.url + MATRIX, Path("part"), lambda _: None)
    assert Path("part").read_bytes() == BODY and geo.requests[1:] == [(MATRIX, f"bytes={len(BODY)}-")]


@pytest.mark.parametrize("if_range", [True, False])
@pytest.mark.parametrize("validator", ["ETag", "Last-Modified", None])
@pytest.mark.parametrize("pack", [bytes, lambda text: gzip.compress(text, 0)], ids=["plain", "gzip"])
def test_two_revisions_are_never_joined(geo, pack, validator, if_range):
    geo.validator, geo.if_range = validator, if_range
    geo.files[QUERY] = pack(TABLE)
    geo.faults += [404, "cut", 503, 503, 503]
    with pytest.raises(DownloadError, match="503"):
        fetch_platform("GPL9", False)
    geo.files[QUERY] = pack(TABLE.replace(b"OLD", b"NEW"))
    assert fetch_platform("GPL9", False).read_bytes() == geo.files[QUERY]


@pytest.mark.parametrize("status", [403, 404])
def test_a_passing_refusal_is_outwaited(geo, config, waits, status):
    geo.faults += [status] * 10
    assert fetch().read_bytes() == BODY and sum(waits) == 7.5


@pytest.mark.parametrize(("accession", "platform"), [("GSE77", None), ("GSE77", "GPL9"), ("GDS77", None)])
def test_a_mistyped_accession_pays_one_patience(geo, waits, accession, platform):
    with pytest.raises(DownloadError, match=f"GEO has no {accession}"):
        fetch_accession(accession, platform, False)
    assert waits == [0.5, 1, 2, 2, 2]


def test_slow_answers_count_towards_the_patience(geo, waits, monkeypatch):
    monkeypatch.setattr(download.time, "monotonic", lambda: sum(waits) + len(geo.requests))
    with pytest.raises(DownloadError, match="GEO has no"):
        fetch()
    assert waits == [0.5, 1, 2]


def test_the_wait_factor(geo, waits, monkeypatch):
    monkeypatch.setenv("BIOMARK_WAIT_FACTOR", "30")
    with pytest.raises(DownloadError, match="GEO has no"):
        fetch()
    assert sum(waits) == 225
    monkeypatch.setenv("BIOMARK_WAIT_FACTOR", "long")
    with pytest.raises(BiomarkError, match="BIOMARK_WAIT_FACTOR is 'long'"):
        fetch()


def test_a_listed_matrix_is_found_without_a_wait(geo, waits):
    geo.files |= {SUFFIXED: BODY, FOLDER: SUFFIXED.encode()}
    with pytest.raises(BiomarkError, match="no samples on GPL8.*GPL9"):
        fetch("GPL8")
    assert fetch().read_bytes() == BODY and not waits


@pytest.mark.parametrize("name", [MATRIX, SUFFIXED])
def test_a_listed_series_is_not_called_unknown(geo, name):
    geo.files[FOLDER] = name.encode()
    with pytest.raises(DownloadError, match=f"has a folder for GSE1234.*{name} answered 404. Try again later"):
        fetch()


@pytest.mark.parametrize("absent", [403, 404])
def test_a_named_platform_needs_no_listing(geo, waits, absent):
    geo.files |= {SUFFIXED: BODY, FOLDER: 403, MATRIX: absent}
    assert fetch("GPL9").read_bytes() == BODY and not waits


@pytest.mark.parametrize("listing", [403, 500])
def test_a_failed_listing_does_not_end_the_patience(geo, waits, listing):
    geo.files |= {SUFFIXED: BODY, FOLDER: listing}
    geo.faults += [404] * 6
    assert fetch("GPL9").read_bytes() == BODY and waits == [0.5, 1]


def test_a_refused_listing_asks_for_the_platform(geo, waits):
    geo.files |= {SUFFIXED: BODY, FOLDER: 403}
    with pytest.raises(DownloadError, match="answered 403. Check the accession, and set data.platform"):
        fetch()
    assert sum(waits) == 7.5


def test_a_proxy_from_the_environment_is_used(geo, config, monkeypatch):
    for name in ("NO_PROXY", "no_proxy", "http_proxy"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HTTP_PROXY", geo.url.removesuffix("/geo"))
    monkeypatch.setenv("BIOMARK_GEO_URL", "http://127.0.0.1:1/geo")
    assert fetch().read_bytes() == BODY


def test_fetch_then_offline_gives_annotated_biomarkers(geo, config):
    geo.files[ANNOTATION] = platform_annotation(COHORT[0].index)
    cli("fetch", "--config", config, "--out", "login")
    asked = len(geo.requests)
    cli("run", "--config", config, "--offline")
    top = pd.read_parquet("results/study/biomarkers.parquet").iloc[0]
    assert top["symbol"] == f"GENE{int(top['probe'][1:])}" and top["cytoband"].endswith("q21")
    assert len(geo.requests) == asked


def test_missing_annotation_is_said_and_added_later_without_new_work(geo, config):
    assert "could not be had" in cli("rank", "--config", config).stdout
    geo.files[ANNOTATION] = platform_annotation(COHORT[0].index)
    again = cli("rank", "--config", config)
    assert "evaluate: up to date" in again.stderr and "GENE" in again.stdout
