"""Synthetic data. Each public module here writes one domain's files, in its publisher's format."""

import importlib
import pkgutil
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from data_platform.errors import PlatformError
from data_platform.landing.files import SYNTHETIC_FOLDER, SYNTHETIC_NOTICE
from data_platform.landing.folder import Landing
from data_platform.warehouse.interface import Publication, Warehouse
from data_platform.warehouse.records import StoredTable


def domains() -> list[str]:
    return sorted(m.name for m in pkgutil.iter_modules(__path__) if not m.name.startswith("_"))


def require_no_real_data(domain: str, landing: Landing, warehouse: Warehouse) -> None:
    listing = landing.list(domain)
    real = [file.name for file in listing.files if not file.synthetic]
    real += [file.name for file in listing.unusable]
    real += [
        f"the published {name}"
        for name, table in warehouse.published().items()
        if name.startswith(f"{domain}_bronze.")
        and any(version.landed and not version.synthetic for version in table.versions.values())
    ]
    if real:
        raise PlatformError(
            f"{domain} holds real data ({real[0]}), and samples never mix with it. "
            "Use another DATA_PLATFORM_HOME for the sample."
        )


def land(domain: str, landing: Landing, scale: float | None, months: Sequence[str]) -> str:
    with landing.receiving(domain) as folder:
        _write(domain, folder / SYNTHETIC_FOLDER, scale, months)
    return f"{landing.address(domain)}/{SYNTHETIC_FOLDER}"


def _write(domain: str, target: Path, scale: float | None, months: Sequence[str]) -> None:
    sample = importlib.import_module(f"{__name__}.{domain}")
    target.parent.mkdir(parents=True, exist_ok=True)
    # A hidden folder, which runs and sensors ignore until it is complete.
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".sample-") as hidden:
        draft = Path(hidden, "new")
        draft.mkdir()
        sample.write(draft, scale or sample.DEFAULT_SCALE, months)
        (draft / SYNTHETIC_NOTICE).write_text(
            "Everything in this folder is synthetic, not real data.\n"
        )
        if target.exists():
            target.rename(Path(hidden, "old"))
        draft.rename(target)


def remove(domain: str, landing: Landing, warehouse: Warehouse) -> list[str]:
    """Deletes the sample's files, and unpublishes every table that was built from them."""
    with landing.receiving(domain) as folder:
        if (folder / SYNTHETIC_FOLDER).exists():
            shutil.rmtree(folder / SYNTHETIC_FOLDER)
    tables = warehouse.published()
    dropped = {
        name
        for name, table in tables.items()
        if name.startswith(f"{domain}_bronze.")
        and any(v.synthetic for v in table.versions.values())
    }
    while built_on := {name for name in tables.keys() - dropped if _inputs(tables[name]) & dropped}:
        dropped |= built_on
    if dropped:
        warehouse.publish(Publication(run_id="", dropped=sorted(dropped)))
    return sorted(dropped)


def _inputs(table: StoredTable) -> set[str]:
    return table.needs.keys() | {n for version in table.versions.values() for n in version.inputs}
