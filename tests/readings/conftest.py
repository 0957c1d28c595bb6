from pathlib import Path

import numpy as np
import pytest

from receptron.readings import Wanted, stream


@pytest.fixture
def save(tmp_path, monkeypatch):
    """Writes a file byte for byte into an empty working folder, and returns its name."""
    monkeypatch.chdir(tmp_path)

    def write(content, name="log.csv"):
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write


@pytest.fixture
def read(save):
    """The rows that `stream` finds in a text, with None for a missing value."""

    def rows(content, *wanted, live=False):
        inputs = [Wanted(item) if isinstance(item, str) else item for item in wanted]
        chunks = stream([save(content)], inputs, live=live)
        values = np.concatenate([chunk.values for chunk in chunks])
        return np.where(np.isnan(values), None, values).tolist()

    return rows
