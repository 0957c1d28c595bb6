"""A classifier means the same as config text as it did in codes."""

import tomllib

import numpy as np
import pytest

from receptron.config import parse
from receptron.config.editing import set_table
from receptron.learn.boxes import CodeBox
from receptron.learn.export import Feature, classifier_text, inputs_text
from receptron.learn.fitted import Rules, StepFunction, Voting
from receptron.learn.ranges import scale_for
from receptron.model import Model
from receptron.quantise import quantise

SPANS = [(0, 700), (300, 301), (2000, 4096), (1234, 3210)]
BOXES = [CodeBox(np.array([low]), np.array([stop])) for low, stop in SPANS]
STEPS = StepFunction(
    np.array([1, 100, 2222, 4095]), np.array([[9, 0], [0, 1], [1, 0], [0, 3], [9, 0]])
)
MODELS = [
    Voting(np.array([0, 0]), {0: STEPS}, BOXES, np.array([[0, 2], [5, 0], [2, 0], [0, 2]])),
    Rules([*BOXES[1:], BOXES[0], CodeBox.everything(1)], [0, 1, 0, 1, 0]),
]
TABLES = '[classifiers.c]\nclasses = ["a", "b"]\nbias = [0, 1]\n'


def with_classifier(config, name, tables):
    return set_table(config.text, ("classifiers", name), tables)


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize(
    "scale",
    [
        "range = [-128, 383]",
        "range = [1e-7, 3e-7]",
        "range = [1e9, 1.00001e9]",
        "calibration = [[0, -5], [1, 40], [3.3, 50]]",
        "calibration = [[0, 120], [0.5, 60], [3.3, -20]]",
    ],
)
def test_every_code_gets_the_same_answer_from_the_host_model(scale, model):
    head = f"[inputs.x]\npin = 26\n{scale}\n"
    feature = Feature("x", quantise(parse(head)).inputs["x"].scale)
    tables = classifier_text("c", "ab", [feature], model, np.array(feature.scale.limits)[:, None])
    codes = np.arange(4096, dtype=np.uint16)[:, None]
    answers = Model(quantise(parse(head + tables))).run(codes)["c"]
    assert answers.tolist() == model.predict(codes).tolist()


def test_a_range_is_widened_by_half_its_span_and_rounded_outward():
    assert scale_for(np.array([0.0, 255])).limits == (-128, 383)
    assert scale_for(np.array([19.0, 23.18])).limits == (16.91, 25.27)


@pytest.mark.parametrize("text", ['a"b', "a\\e", "x\n[outputs.y]", "# é", "\x1b[0m", "\x7f~\u2028"])
def test_users_text_stays_text(text):
    features = [Feature("x", scale_for(np.array([0.0, 1])), text, text)]
    tables = classifier_text("c", [text, "b"], features, MODELS[1], np.array([[0.0], [1]]))
    config = parse(inputs_text(features) + with_classifier(parse(""), "c", tables))
    assert config.classifiers["c"].classes == [text, "b"]
    assert (config.inputs["x"].unit, config.inputs["x"].column) == (text, text)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_a_refit_keeps_every_other_line_and_the_comments(newline):
    start = '\ufeff[inputs.x]\nunit = """\n[classifiers.c]\n"""\n\n# Mine\n[classifiers.c] # it\n'
    old = '# inside\nclasses = ["z"]\n\n[classifiers.c.weights.x]\nedges = []\nvotes = [\n[1]\n]\n'
    end = '\n# The relay\n[outputs.relay]\nwhen = "c.a"  # on a\n'
    expected = (start + '# inside\nclasses = ["a", "b"]\nbias = [0, 1]\n' + end).replace(
        "\n", newline
    )
    assert (
        with_classifier(parse((start + old + end).replace("\n", newline)), "c", TABLES) == expected
    )
    assert with_classifier(parse(expected), "c", TABLES) == expected


def test_a_new_classifier_goes_after_a_last_line_with_no_line_end():
    text = with_classifier(parse('[classifiers.d]\nclasses = ["z"] # end'), "c", TABLES)
    assert text == '[classifiers.d]\nclasses = ["z"] # end\n\n' + TABLES
    assert list(tomllib.loads(text)["classifiers"]) == ["d", "c"]


def test_a_classifier_written_inline_stays_inline():
    text = with_classifier(parse('[classifiers]\nc = { classes = ["z"] } # it\n'), "c", TABLES)
    assert text == '[classifiers]\nc = { classes = ["a", "b"], bias = [0, 1] } # it\n'
