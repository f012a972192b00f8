from pathlib import Path
from tempfile import mkdtemp

import pytest

from data_platform.landing.reader import clean_text, read_table


@pytest.fixture
def folder(tmp_path):
    """Every test reads from a path that globbing, quoting or Hive partitioning would trip over."""
    awkward = tmp_path / 'Zoë\'s [new] *files* "a=1"'
    awkward.mkdir()
    return awkward


@pytest.fixture
def read(folder):
    """Reads a path, or lands text or bytes under a name and reads that."""

    def read(content, layout, name="t.csv", month=None):
        if isinstance(content, Path):
            path, name = content, content.name
        else:
            path = folder / "landed"
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(path, layout, Path(mkdtemp(dir=folder)), name=name, month=month)

    return read


@pytest.fixture(autouse=True, params=["in memory", "streamed"])
def _either_size(request, monkeypatch):
    if request.param == "streamed":
        monkeypatch.setattr(clean_text, "_MOST_BYTES_IN_MEMORY", 0)
