import numpy as np
import pytest

from biomark.data.scale import (
    detect_scale,
    mask_non_values,
    scale_of_label,
    scale_of_method,
    settle_scale,
    to_linear,
    to_log2,
)
from biomark.remarks import Remarks

LOG2 = np.random.default_rng(0).normal(7, 2, (20, 500))


def settle(values, setting="auto", declared=None):
    values, remarks = values.astype(float), Remarks()
    samples, probes = ([f"{letter}{at}" for at in range(size)] for letter, size in zip("sp", values.shape, strict=True))
    scale = settle_scale(values, probes, samples, setting=setting, declared=declared, floor=1, remarks=remarks)
    return scale, values, remarks


def test_only_linear_values_show_their_scale():
    assert {detect_scale(values) for values in (2**LOG2, 2**LOG2 - 200, np.round(2 ** (LOG2 - 6)) * 3)} == {"linear"}
    for values in (LOG2, LOG2 - 7, LOG2 * np.log(2), 1 / (1 + np.exp(7 - LOG2))):
        scale, _, remarks = settle(values)
        assert scale == "as_is" and "data.scale" in remarks.notes[0] and not remarks.warnings


@pytest.mark.parametrize("odd", [999, -999, 9999, -99, 99, 81.2, 8126, 1e30])
@pytest.mark.parametrize("shape", [(20, 500), (4, 6)])
def test_an_odd_cell_is_named_and_decides_nothing(odd, shape):
    values = LOG2[: shape[0], : shape[1]].copy()
    values[3, 5] = odd
    scale, masked, remarks = settle(values)
    assert scale == "as_is" and np.argwhere(np.isnan(masked)).tolist() == [[3, 5]]
    assert "p5 in s3" in remarks.warnings[0]


@pytest.mark.parametrize(("values", "scale"), [(LOG2, "as_is"), (2**LOG2, "linear")])
def test_a_code_for_missing_may_be_common(values, scale):
    gaps = np.random.default_rng(1).random(values.shape) < 0.2
    found, masked, _ = settle(np.where(gaps, -999, values))
    assert found == scale and (np.isnan(masked) == gaps).all()


def test_long_tails_and_true_zeros_are_kept():
    rng = np.random.default_rng(0)
    counts = rng.poisson(rng.lognormal(2, 3, 2000), (20, 2000))
    counts[0, 0] = 999
    for values in (counts, np.log2(counts + 1), rng.lognormal(0, 1.5, (20, 2000)), rng.standard_t(3, (20, 2000)) / 3):
        assert not np.isnan(settle(values)[1]).any()


@pytest.mark.parametrize("values", [2 ** (LOG2 + 18), LOG2 + 18])
def test_zeros_far_below_the_rest_are_missing(values):
    gaps = np.random.default_rng(1).random(values.shape) < 0.3
    scale, masked, remarks = settle(np.where(gaps, 0, values))
    assert (np.isnan(masked) == gaps).all() and "zeros" in remarks.warnings[0]
    alone = np.where(gaps, 0, values)[:1, :12]
    mask_non_values(alone, list("abcdefghijkl"), ["new"], scale, Remarks())
    assert (np.isnan(alone) == gaps[:1, :12]).all()


@pytest.mark.parametrize(
    ("values", "declared", "scale"),
    [
        (LOG2 / 3, "log10", "log10"),
        (LOG2 + 20, "ct", "ct"),
        (np.round(LOG2), "linear", "linear"),
        (LOG2, "linear", "as_is"),
        (2**LOG2, "log2", "linear"),
        (LOG2 + 18, "log10", "as_is"),
    ],
)
def test_a_declared_scale_is_believed_unless_the_values_contradict_it(values, declared, scale):
    found, _, remarks = settle(values, declared=declared)
    assert found == scale and bool(remarks.warnings) == (declared != scale)


def test_the_setting_wins_with_a_warning():
    scale, _, remarks = settle(LOG2, "ln", "log2")
    assert scale == "ln" and "declares log2" in remarks.warnings[0]
    assert settle(2**LOG2, "log2")[2].warnings and not settle(LOG2, "log2")[2].warnings


@pytest.mark.parametrize(
    ("scale", "value"),
    [("linear", 8), ("log2", 3), ("log10", np.log10(8)), ("ln", np.log(8)), ("ct", 37), ("as_is", 3)],
)
def test_conversions_are_in_place(scale, value):
    logs, linear = np.array([value], float), np.array([value], float)
    assert to_log2(logs, scale, 1) is logs and to_linear(linear, scale, 1) is linear
    assert (logs[0], linear[0]) == pytest.approx((3, 8))


@pytest.mark.parametrize(
    ("label", "scale"),
    [
        ("log10 ratio", "log10"),
        ("log e ratio", "ln"),
        ("Log2(CY3/CY5)", "log2"),
        ("log2_count", "log2"),
        ("normalized_count", "linear"),
        ("Cq", "ct"),
        ("log ratio", None),
        ("transformed count", None),
        ("2^-delta Ct", None),
        ("normalized signal", None),
    ],
)
def test_labels(label, scale):
    assert scale_of_label(label) == scale


@pytest.mark.parametrize(
    ("text", "scale"),
    [
        ("Quantile normalised and log2-transformed", "log2"),
        ("RMA", "log2"),
        ("Values are natural logarithms", "ln"),
        ("RMA, then converted to log base 10", "log10"),
        ("Data were not log2 transformed", None),
        ("RMA values were anti-logged", None),
        ("MAS5. Genes with a log2 fold change over 1 were kept", None),
        ("log2 for one channel and log10 for the other", None),
    ],
)
def test_descriptions_of_processing(text, scale):
    assert scale_of_method([text]) == scale
