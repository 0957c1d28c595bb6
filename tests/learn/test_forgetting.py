import runpy

import numpy as np
import pytest

from support import DATA, ROOT, needs_data


@needs_data
@pytest.mark.parametrize("name", ["iris", "fruit_rgb", "wifi"])
def test_taught_classes_lose_nothing_where_an_mlp_forgets(name):
    teach_in_turn = runpy.run_path(ROOT / "tools" / "forgetting.py")["teach_in_turn"]
    found = teach_in_turn(DATA / "sets" / f"{name}.csv")
    for lesson, recalls in enumerate(found.taught):
        assert recalls[: lesson + 1].tolist() == found.taught.diagonal()[: lesson + 1].tolist()
    assert found.taught.diagonal()[:2].min() > 90
    assert np.max(found.mlp.diagonal() - found.mlp[-1]) > 50
