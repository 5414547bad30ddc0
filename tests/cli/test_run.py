import pandas as pd
import pytest
from commands import CHEAP, NO_MLFLOW, cidersim
from sklearn.metrics import average_precision_score

from cidersim import load_results, run


def test_help_shows_overrides_and_commands():
    printed = cidersim("--help").stdout
    assert all(word in printed for word in ["stage=3", "quadratic", "scan", "replay", "power"])


@pytest.mark.parametrize("arguments", ["-m stage=3,1 form=tanh", "scna", "report nowhere"])
def test_a_fault_is_one_line_before_any_work(tmp_path, arguments):
    refused = cidersim(*arguments.split(), check=False, cwd=tmp_path)
    assert refused.returncode == 2
    assert len(refused.stderr.splitlines()) == 1
    assert not list(tmp_path.iterdir())


def test_a_run_prints_its_own_map_and_its_files(tmp_path):
    run(*CHEAP, "grid.n=[33]", "jobs=1", f"output_dir={tmp_path}")
    finished = cidersim(*CHEAP, NO_MLFLOW, "jobs=1", f"output_dir={tmp_path}")
    means = load_results(tmp_path).groupby(["n", "method"])["ap"].mean()
    for (n, _), mean in means.items():
        assert (f"{mean:.3f} [" in finished.stdout) == (n != 33)
    assert "Estimated time" in finished.stderr
    assert str(tmp_path / "report.html") in finished.stdout


def test_replay_reproduces_the_stored_ap(tmp_path):
    rows = run(*CHEAP, "comparator=[diffcorr,dingo]", "jobs=1", f"output_dir={tmp_path}")
    folder = tmp_path / "again"
    vague = cidersim("replay", tmp_path, "n=50", "--out", folder, check=False)
    assert "replicate=0|1|2|3" in vague.stderr
    cidersim("replay", tmp_path, "n=50", "beta=0.7740", "replicate=2", "--out", folder)
    files = {"--expression": "expression.tsv", "--samples": "samples.tsv", "--tfs": "tfs.txt"}
    inputs = [word for option in files.items() for word in option]
    cidersim(
        "scan", *inputs, "--trait", "trait", "--method", "diffcorr", "--out", "scan.tsv", cwd=folder
    )
    stored = rows.query("n == 50 and replicate == 2").set_index("method")["ap"]
    truth = pd.read_csv(folder / "truth.tsv", sep="\t")
    for method, file in [("dingo", "rankings/dingo.tsv"), ("diffcorr", "scan.tsv")]:
        ranking = pd.read_csv(folder / file, sep="\t").merge(truth, how="left", indicator=True)
        ap = average_precision_score(ranking["_merge"] == "both", ranking["score"])
        assert ap == pytest.approx(stored[method])
    assert cidersim("replay", tmp_path, "--out", folder, check=False).returncode == 2


def test_replay_writes_a_microbiome_replicates_twins(tmp_path):
    small = ["cohort.n_patients=60", "cohort.n_species=300", "replicates=1", "jobs=1"]
    stored = run("experiment=recovery", *small, f"output_dir={tmp_path}").iloc[0]
    cidersim("replay", tmp_path, f"design_id={stored['design_id']}", "--out", tmp_path / "again")
    tests = pd.read_csv(tmp_path / "again" / "effect" / "4_discovery" / "tests.csv")
    assert (tests["estimate"] - stored["effect_cause_estimate"]).abs().min() < 1e-4


def test_both_studies_share_a_folder(tmp_path):
    small = ["cohort.n_patients=60", "cohort.n_species=300", "replicates=2", "jobs=1"]
    alone = run(*CHEAP, "jobs=1", f"output_dir={tmp_path}/outputs")
    # This experiment has a metric named beta, as the benchmark has a coordinate.
    finished = cidersim("experiment=coverage", *small, cwd=tmp_path)
    assert "Warning" not in finished.stderr
    pd.testing.assert_frame_equal(run(*CHEAP, f"output_dir={tmp_path}/outputs"), alone)
    assert set(load_results(tmp_path / "outputs")["study"]) == {"interaction", "microbiome"}
    page = (tmp_path / "outputs" / "report.html").read_text()
    assert "n = 20 and 50; β = 0.774" in page
    assert "coverage" in page
    cidersim("replay", "outputs", "n=20", "replicate=0", "--out", "again", cwd=tmp_path)
