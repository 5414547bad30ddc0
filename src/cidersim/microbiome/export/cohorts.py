"""Open and blind exports, each cohort with its four stages and its truth."""

import secrets
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from importlib.metadata import version
from importlib.resources import files
from pathlib import Path

import numpy as np
import pandas as pd
import yaml
from joblib import Parallel, delayed
from threadpoolctl import threadpool_limits

from cidersim.csv_export import write_csv
from cidersim.errors import UserError
from cidersim.microbiome.analysis import analyse, labelled
from cidersim.microbiome.config import StudyConfig, cohort_design, pipeline_settings
from cidersim.microbiome.export.folder import owned_folder
from cidersim.microbiome.generate.cohort import CONDITIONS, Twins, draw_twins
from cidersim.microbiome.layout import ABUNDANCE, COHORT, PREPROCESS, RAW, SAMPLE_TABLE, TRUTH
from cidersim.microbiome.reading import Cohort
from cidersim.terminal import progress_bar


@dataclass(frozen=True)
class Destination:
    data: Path  # stages 1 to 3
    answers: Path  # stage 4 and the truth


def export_twins(config: StudyConfig, root: Path, n_seeds: int, force: bool) -> None:
    write = _writer(config)
    facts = _facts(blind=False) | {"seed": config.seed, "n_seeds": n_seeds}
    with owned_folder(root, force, facts) as staging:
        jobs = []
        for index in range(n_seeds):
            folders = {each: staging / each / f"seed{index:02d}" for each in CONDITIONS}
            both = {each: Destination(folder, folder) for each, folder in folders.items()}
            jobs.append(partial(write, [config.seed, index], both))
        _run(jobs, config.jobs)
        _write_model_page(config, staging)


def export_blind(config: StudyConfig, root: Path, key: Path, n_cohorts: int, force: bool) -> None:
    """Our own findings would hint at the condition, so they go to the key with the truth."""
    if root.resolve().is_relative_to(key.resolve()) or key.resolve().is_relative_to(root.resolve()):
        raise UserError(f"The key ({key}) and the cohorts ({root}) need separate folders.")
    write, seed = _writer(config), secrets.randbits(128)
    # Tosses of a coin: with a fixed split, the other cohorts would give the last one away.
    conditions = {
        f"cohort_{secrets.token_hex(5)}": secrets.choice(CONDITIONS) for _ in range(n_cohorts)
    }
    facts = _facts(blind=True)
    # The key is moved in first, so that no cohort is ever without it.
    with (
        owned_folder(root, force, facts) as data,
        owned_folder(key, force, facts | {"seed": str(seed)}) as answers,
    ):
        jobs = [
            partial(write, [seed, index], {condition: Destination(data / name, answers / name)})
            for index, (name, condition) in enumerate(conditions.items())
        ]
        _run(jobs, config.jobs)
        _write_model_page(config, data)
        table = pd.DataFrame(sorted(conditions.items()), columns=["cohort", "condition"])
        write_csv(table, answers / "conditions.csv")


def _facts(blind: bool) -> dict[str, object]:
    return {"cidersim": version("cidersim"), "blind": blind}


def _run(jobs: Sequence[Callable[[], None]], cores: int | None) -> None:
    # Threads suffice: most of the time goes to Arrow's CSV writer, which releases the lock.
    pool = Parallel(cores or -1, backend="threading", return_as="generator_unordered")
    with threadpool_limits(1), progress_bar("Cohorts", len(jobs)) as advance:
        for _ in pool(delayed(job)() for job in jobs):
            advance(1)


def _writer(config: StudyConfig) -> Callable[[list[int], Mapping[str, Destination]], None]:
    design, settings = cohort_design(config.cohort), pipeline_settings(config.pipeline)

    def write(seed: list[int], destinations: Mapping[str, Destination]) -> None:
        twins = draw_twins(design, np.random.default_rng(seed))
        names = _numbered("species_", design.n_species)
        detected = np.flatnonzero(twins.abundance.any(axis=0))
        abundance = twins.abundance.take(detected, axis=1)
        first, factors = next(iter(destinations.values())), None
        for condition, destination in destinations.items():
            samples = _samples(twins, condition)
            cohort = Cohort(abundance, names[detected].tolist(), samples)
            analysis = analyse(cohort, settings, factors=factors)
            factors = analysis.factors
            if destination is first:
                ids = samples["sample"]
                raw = labelled(twins.abundance.T, "species", names, ids)
                write_csv(raw, first.data / RAW / "profiles.csv")
                table = labelled(abundance, "sample", ids, cohort.species)
                write_csv(table, first.data / COHORT / ABUNDANCE)
                analysis.write_features(first.data)
            else:
                for stage in (RAW, COHORT, PREPROCESS):
                    shutil.copytree(first.data / stage, destination.data / stage)
            table = samples.rename(columns={"outcome": "calprotectin"})
            write_csv(table, destination.data / COHORT / SAMPLE_TABLE)
            analysis.write_results(destination.data, destination.answers)
            _write_truth(twins, condition, names, samples["sample"], destination.answers / TRUTH)

    return write


def _numbered(prefix: str, count: int) -> np.ndarray:
    """Names that sort in their numbers' order."""
    return np.array([f"{prefix}{number:0{len(str(count))}d}" for number in range(1, count + 1)])


def _samples(twins: Twins, condition: str) -> pd.DataFrame:
    patients = _numbered("P", twins.design.n_patients)[twins.patient]
    # Six digits, so that any program reads back the very number that was analysed.
    outcome = [float(f"{value:.6g}") for value in np.exp(twins.log_outcome(twins.beta(condition)))]
    ids = [f"{patient}_W{week:02d}" for patient, week in zip(patients, twins.week, strict=True)]
    columns = {"sample": ids, "patient": patients, "week": twins.week.astype(float)}
    return pd.DataFrame(columns | {"outcome": outcome})


def _write_truth(
    twins: Twins, condition: str, names: np.ndarray, sample_ids: pd.Series, folder: Path
) -> None:
    role = np.full(len(names), "background")
    role[twins.species.causal], role[twins.species.confounded] = "causal", "confounded"
    species = pd.DataFrame({"species": names, "role": role, "rank": twins.species.rank})
    write_csv(species, folder / "species.csv")
    series = {"sample": sample_ids, "cause": twins.cause, "driver": twins.driver}
    write_csv(pd.DataFrame(series), folder / "trajectories.csv")
    truth = {
        "condition": condition,
        "beta": twins.beta(condition),
        "lag_visits": twins.design.lag_visits,
        "causal": names[twins.species.causal].tolist(),
        "confounded": names[twins.species.confounded].tolist(),
    }
    (folder / "truth.yaml").write_text(yaml.safe_dump(truth, sort_keys=False), "utf-8")


def _write_model_page(config: StudyConfig, folder: Path) -> None:
    values = {
        "cohort": asdict(cohort_design(config.cohort)),
        "pipeline": asdict(pipeline_settings(config.pipeline)),
        "calibration": asdict(config.calibration),
    }
    page = (
        f"{files(__package__).joinpath('model.md').read_text('utf-8')}\n"
        "## Parameters and calibration of this export\n\n"
        "`observed` are the real table's statistics, and `simulated` the fitted model's means at "
        "the time of the fit, before any override.\n\n"
        f"```yaml\n{yaml.safe_dump(values, sort_keys=False)}```\n"
    )
    (folder / "model.md").write_text(page, "utf-8")
