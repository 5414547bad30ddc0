"""Methods by name, built from the same YAML files that the benchmark composes."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from omegaconf import OmegaConf

from cidersim.engine.typed import build
from cidersim.errors import UserError, unknown_choice
from cidersim.interaction.methods.base import Method
from cidersim.locations import CONF_DIR


def method_configs() -> dict[str, dict[str, Any]]:
    """The config of each built-in method."""
    files = sorted((CONF_DIR / "comparator").glob("*.yaml"))
    loaded = {file.stem: _read(file) for file in files}
    return {name: config[name] for name, config in loaded.items() if name in config}


def build_method(name: str, config: Mapping[str, Any]) -> Method:
    return build(config, f"comparator.{name}")


def load_method(name: str | Path, **settings: Any) -> Method:
    """A built-in method by name, or the one in a user's YAML file, with `settings` changed."""
    if Path(name).suffix == ".yaml":
        configs = _read(Path(name))
        if len(configs) != 1:
            raise UserError(f"{name} must describe exactly one method.")
        [(name, config)] = configs.items()
    else:
        configs = method_configs()
        if name not in configs:
            raise unknown_choice("method", name, configs)
        config = configs[str(name)]
    return build_method(str(name), config | settings)


def _read(file: Path) -> Any:
    return OmegaConf.to_container(OmegaConf.load(file))
