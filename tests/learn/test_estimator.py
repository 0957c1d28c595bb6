"""The scikit-learn estimator, on synthetic data."""

import numpy as np
import pytest

from learn.synthetic import square
from receptron.config import parse
from receptron.errors import ConfigError
from receptron.learn.playback import Playback

checks = pytest.importorskip("sklearn.utils.estimator_checks")

from receptron.learn.estimator import ReceptronClassifier  # noqa: E402


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.SkipTestWarning")
@pytest.mark.parametrize("rules", [False, True])
def test_it_passes_check_estimator(rules):
    checks.check_estimator(ReceptronClassifier(boxes=4, rules=rules))


@pytest.mark.parametrize("rules", [False, True])
def test_the_exported_config_answers_as_predict_and_known_do(rules):
    model = ReceptronClassifier(rules=rules).fit(*square(300))
    config = parse(model.to_config("shape", ["x", "y", "noise"]))
    values = np.random.default_rng(1).uniform(-60, 160, (20_000, 3))
    numbers = Playback({"x": values[:, 0], "y": values[:, 1]}).answers(config, "shape")
    expected = np.where(model.known(values), model.predict(values), "unknown")
    assert np.array(["in", "out", "unknown"])[numbers].tolist() == expected.tolist()
    assert set(model.predict(values)) == {"in", "out"}
    assert model.known([[45, 45, 1e9], [45, 155, 0]]).tolist() == [True, False]


def test_the_boards_limits_apply_only_at_export():
    labels = np.repeat(np.arange(20), 6)
    model = ReceptronClassifier(rules=True).fit(labels[:, None], labels)
    assert model.score(labels[:, None], labels) == 1
    with pytest.raises(ConfigError, match="has 20 entries, and takes at most 16"):
        model.to_config()


@pytest.mark.parametrize("boxes", [-1, 2.5, "many"])
def test_a_bad_budget_is_refused(boxes):
    with pytest.raises(ValueError, match="boxes must be a whole number"):
        ReceptronClassifier(boxes).fit(*square(30))
