"""`fit --normal` on rows that are partly constant."""

import numpy as np

from receptron.learn import fitting


def test_a_recording_that_never_moves_is_a_box_of_its_own(tmp_path):
    rows = [*np.random.default_rng(0).normal(3, 0.02, 100), *[1.65] * 200]
    (path := tmp_path / "normal.csv").write_text("\n".join(["x", *map(str, rows)]))
    assert "unusual" in fitting.fit([path], normal=True).text
