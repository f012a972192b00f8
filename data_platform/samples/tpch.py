"""The standard TPC-H data, from tpchgen-cli."""

import shutil
import subprocess
import sysconfig
from collections.abc import Sequence
from pathlib import Path

from data_platform.errors import PlatformError

DEFAULT_SCALE = 0.01
TABLES = ("customer", "orders", "lineitem", "nation", "region")


def write(folder: Path, scale: float, months: Sequence[str] = (), form: str = "parquet") -> None:
    # Looked for beside this Python first, since its environment need not be activated.
    program = shutil.which("tpchgen-cli", path=sysconfig.get_path("scripts")) or "tpchgen-cli"
    options = [f"--scale-factor={scale}", f"--tables={','.join(TABLES)}", f"--output-dir={folder}"]
    done = subprocess.run([program, form, "--quiet", *options], capture_output=True, text=True)
    if done.returncode:
        raise PlatformError(f"tpchgen-cli failed at scale {scale}: {done.stderr.strip()}")
