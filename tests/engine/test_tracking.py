import os
import re
import signal
import socket
import subprocess
import sys

import pandas as pd
import pytest
from commands import CHEAP, cidersim, free_port, stored_count, wait_until

from cidersim import load_results, run


def tracked_runs(uri):
    from mlflow import MlflowClient

    client = MlflowClient(uri)
    return client, client.search_runs([client.get_experiment_by_name("interaction").experiment_id])


def assert_shows_the_store(uri, folder):
    client, runs = tracked_runs(uri)
    stored = load_results(folder)
    assert sorted(each.data.params["sep"] for each in runs) == sorted(set(stored["sep"]))
    for each in runs:
        rows = stored[stored["sep"] == each.data.params["sep"]]
        history = client.get_metric_history(each.info.run_id, "MAP/diffcorr")
        expected = rows[rows["method"] == "diffcorr"].groupby("n")["ap"].mean().to_dict()
        assert {point.step: point.value for point in history} == pytest.approx(expected)
        artifact = client.download_artifacts(each.info.run_id, "replicates.csv", folder)
        assert list(pd.read_csv(artifact)["ap"]) == pytest.approx(list(rows["ap"]))


def test_a_multirun_is_tracked_and_a_longer_one_replaces_it(tmp_path):
    uri = f"sqlite:///{tmp_path}/out/mlflow.db"
    command = ["-m", *CHEAP, "sep=v1,v2", "jobs=1", "output_dir=out"]
    assert uri in cidersim(*command, cwd=tmp_path).stdout
    cidersim(*command, "replicates=6", cwd=tmp_path)
    assert_shows_the_store(uri, tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]


def test_mlflow_is_rebuilt_from_the_store(tmp_path):
    folder = tmp_path / "résultats 100%25"
    run(*CHEAP, "jobs=1", f"output_dir={folder}")
    [uri] = re.findall("sqlite:.*mlflow.db", cidersim("track", folder).stdout)
    assert_shows_the_store(uri, folder)
    assert list(tmp_path.iterdir()) == [folder]


def test_a_dead_server_loses_nothing_and_a_live_one_catches_up(tmp_path):
    port = free_port()
    uri = f"http://127.0.0.1:{port}"
    finished = cidersim(*CHEAP, "jobs=1", f"output_dir={tmp_path}/out", f"tracking.uri={uri}")
    assert "MLflow was not updated" in finished.stderr
    assert stored_count(tmp_path / "out") == 16

    def listening():
        with socket.socket() as probe:
            return probe.connect_ex(("127.0.0.1", port)) == 0

    command = [sys.executable, "-m", "mlflow", "server", "--port", str(port), "--workers", "1"]
    command += ["--backend-store-uri", f"sqlite:///{tmp_path}/server.db"]
    quiet = os.environ | {"MLFLOW_SERVER_ENABLE_JOB_EXECUTION": "false"}
    with subprocess.Popen(command, cwd=tmp_path, env=quiet, start_new_session=True) as server:
        try:
            wait_until(listening)
            cidersim("track", tmp_path / "out", "--uri", uri)
            assert_shows_the_store(uri, tmp_path / "out")
        finally:
            os.killpg(server.pid, signal.SIGKILL)
