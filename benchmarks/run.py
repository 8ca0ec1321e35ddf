"""Times whole processes side by side with their baselines, on simulated data.

Usage: python run.py SCRATCH [GROUP]...

The groups are the functions in GROUPS. `large` takes about 35 minutes, most of it in the baselines.
"""

import os
import runpy
import shutil
import subprocess
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
BIOMARK = [sys.executable, "-m", "biomark"]
GRID = ["selection.methods=frft_entropy", "classifiers=[linear_svm,nu_svm,knn,random_forest,naive_bayes]"]
PANDAS = "import pandas as pd; print(pd.read_csv('expression.tsv', sep='\\t', index_col=0).describe())"
THROUGH_API = """
import shutil, time, biomark
for analysis in {warm!r}:
    biomark.run(analysis, "warm")
shutil.rmtree("warm", ignore_errors=True)
started = time.perf_counter()
biomark.{call}
print(time.perf_counter() - started)
"""


def measure(command, folder, repeats=1, fresh=True, environment=None):
    """The median seconds, the largest process's peak megabytes, and the last output."""
    runs = []
    for _ in range(repeats):
        if fresh:
            shutil.rmtree(folder / "out", ignore_errors=True)
        started = time.perf_counter()
        with subprocess.Popen(
            command, cwd=folder, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, env=environment
        ) as job:
            output = job.stdout.read()
            _, status, usage = os.wait4(job.pid, 0)
        if status:
            sys.exit(f"{command} failed:\n{output}")
        runs.append((time.perf_counter() - started, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)))
    return *sorted(runs)[len(runs) // 2], output


def row(name, folder, command, call=None, baseline=None, warm=(), repeats=3, **options):
    seconds, memory, _ = measure(command, folder, repeats, **options)
    cells = [name, f"{seconds:.2f}", f"{memory:.0f}", "", "", "", ""]
    if call:
        script = THROUGH_API.format(warm=list(warm), call=call)
        cells[3] = f"{float(measure([sys.executable, '-c', script], folder, **options)[2].split()[-1]):.2f}"
    if baseline and shutil.which(baseline[0]):
        theirs, their_memory, _ = measure(baseline, folder, repeats, fresh=False)
        cells[4:] = f"{theirs:.2f}", f"{their_memory:.0f}", f"{theirs / seconds:.1f}"
    print("| " + " | ".join(cells) + " |", flush=True)


def analysis(name, folder, settings=(), config="config.yaml", warm="leukemia.yaml", **options):
    flags = [part for setting in settings for part in ("--set", setting)]
    command = [*BIOMARK, "run", "--config", config, "--out", "out", *flags]
    row(name, folder, command, f"run({config!r}, 'out', overrides={list(settings)!r})", warm=[warm], **options)
    return command


def _simulate(kind, folder, shape):
    if kind == "trees":
        runpy.run_path(str(HERE.parent / "data/huntington/build.py"))["simulate"](folder, *shape)
    elif kind == "cohorts":
        runpy.run_path(str(HERE / "cohorts.py"))["write"](folder, *shape)
    else:
        runpy.run_path(str(HERE / "simulate.py"))[kind](folder, *shape)


def made(kind, *shape):
    """Inputs are made in another process, since a child's peak memory would count this one's."""
    folder = Path(sys.argv[1], "-".join(map(str, (kind, *shape)))).resolve()
    if not (folder / "made").exists():
        folder.mkdir(parents=True, exist_ok=True)
        with ProcessPoolExecutor(1) as pool:
            pool.submit(_simulate, kind, folder, shape).result()
        (folder / "made").touch()
    return folder


def script(name):
    return [sys.executable if name.endswith(".py") else "Rscript", str(HERE / "baselines" / name), "."]


def signature_at(samples, probes, repeats=3):
    folder, size = made("matrix", samples, probes), f"{samples:,} x {probes:,}"
    command = analysis(f"Paper's grid, {size}", folder, GRID, baseline=script("plain.py"), repeats=repeats)
    row(f"Unchanged rerun, {size}", folder, command, fresh=False)
    predict = [*BIOMARK, "predict", "out", "expression.tsv", "--out", "calls.tsv"]
    row(
        f"`predict`, {size}",
        folder,
        predict,
        "predict('out', 'expression.tsv')",
        warm=["leukemia.yaml"],
        fresh=False,
        repeats=repeats,
    )
    inspect = [*BIOMARK, "inspect", "expression.tsv"]
    row(
        f"`inspect`, {size}",
        folder,
        inspect,
        "inspect('expression.tsv')",
        [sys.executable, "-c", PANDAS],
        ["leukemia.yaml"],
        repeats,
    )


def trees_at(probes, copies=1, repeats=3):
    files = ["data.source=expression.tsv.gz", "data.samples=samples.tsv", "data.annotation=probes.tsv.gz"]
    folder = made("trees", probes, copies)
    analysis(f"Trees, {27 * copies} x {probes:,}", folder, files, "huntington.yaml", "huntington.yaml", repeats=repeats)


def panel_at(subjects, analytes, peer=True, repeats=3):
    baseline = script("panel.R") if peer else None
    analysis(
        f"Panel, {subjects:,} x {analytes}",
        made("panel", subjects, analytes),
        warm="panel.yaml",
        baseline=baseline,
        repeats=repeats,
    )


def features_at(samples, probes, repeats=3):
    size, folder, fixed = f"{samples:,} x {probes:,}", made("outcomes", samples, probes), ["headline=fixed"]
    survival = ["labels=", "outcome={time: time, event: event}"]
    for name, settings in {
        "Classes": fixed,
        "Classes and gene sets": [*fixed, "gene_sets=sets.gmt"],
        "Survival and a clinical field": [*survival, "clinical=age"],
        "A number": ["labels=", "outcome=time"],
    }.items():
        analysis(f"{name}, {size}", folder, settings, repeats=repeats)
    analysis(f"Counts, {size}", made("counts", samples, probes), fixed, repeats=repeats)
    analysis(f"Three cohorts, {size} in all", made("cohorts", 3, samples // 3, probes), repeats=repeats)


def features():
    features_at(60, 2000, 1)
    features_at(150, 20_000, 1)


def large_features():
    features_at(150, 200_000, 1)
    features_at(1500, 20_000, 1)


def signature():
    signature_at(60, 2000)
    signature_at(146, 54_613)
    folder = made("matrix", 146, 54_613)
    analysis("Default run, 146 x 54,613", folder)
    for number in (0, 4):
        analysis(
            f"Whole search, {number} permutations", folder, ["headline=search", f"permutations={number}"], repeats=1
        )


def rivals():
    folder = made("matrix", 79, 12_625)
    analysis("Fixed model, 79 x 12,625", folder, ["headline=fixed"], baseline=script("glmnet.R"))
    paper = made("matrix", 146, 54_613)
    analysis("Fixed model, 146 x 54,613", paper, ["headline=fixed"], baseline=script("glmnet.R"), repeats=1)
    ours = [sys.executable, "-c", "import biomark; biomark.inspect('series_matrix.txt.gz')"]
    theirs = [
        sys.executable,
        "-c",
        "import GEOparse; GEOparse.get_GEO(filepath='GSE1_family.soft.gz', geotype='GSE', "
        "silent=True).pivot_samples('VALUE')",
    ]
    row(
        "Reading a series, 146 x 54,613",
        made("series", 146, 54_613),
        ours,
        "inspect('series_matrix.txt.gz')",
        theirs,
        ["leukemia.yaml"],
        repeats=1,
    )


def others():
    trees_at(2000)
    trees_at(54_675)
    panel_at(80, 5)
    panel_at(80, 50)
    panel_at(800, 5)
    panel_at(200, 100, repeats=1)


def start():
    folder = made("matrix", 60, 2000)
    row("`--help`", folder, [*BIOMARK, "--help"])
    demo = [*BIOMARK, "demo", "--out", "out"]
    shutil.rmtree(folder / "compiled", ignore_errors=True)
    cold = os.environ | {"NUMBA_CACHE_DIR": str(folder / "compiled")}
    row("`demo`, cold compile cache", folder, demo, repeats=1, environment=cold)
    row("`demo`", folder, demo, environment=cold)


def large():
    trees_at(546_750, repeats=1)
    trees_at(54_675, 10, repeats=1)
    panel_at(10_000, 50, peer=False, repeats=1)
    signature_at(146, 546_130, repeats=1)
    signature_at(1460, 54_613, repeats=1)


def kernels():
    def timed(*command):
        return measure(command, HERE, fresh=False)[2].strip()

    ours = float(timed(sys.executable, "kernels.py", "moderated_t"))
    theirs = float(timed(*script("limma.R"))) if shutil.which("Rscript") else float("nan")
    print(f"\nModerated t, 146 x 54,613: {ours:.3f} s; limma {theirs:.3f} s; ratio {theirs / ours:.1f}")
    print(f"Beam of width 200, 100 x 5,000: {float(timed(sys.executable, 'kernels.py', 'beam')):.2f} s")
    print(timed(sys.executable, "kernels.py", "fft"), flush=True)


GROUPS = {
    group.__name__: group for group in (signature, rivals, others, features, start, large, large_features, kernels)
}

if __name__ == "__main__":
    print("| Job | CLI s | Peak MB | API s | Baseline s | Baseline MB | Ratio |\n|---|--:|--:|--:|--:|--:|--:|")
    for name in sys.argv[2:] or GROUPS:
        GROUPS[name]()
