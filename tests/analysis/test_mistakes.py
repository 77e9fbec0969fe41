import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import confusion_matrix, log_loss

from flodr_core.analysis import interleave, judge
from flodr_core.errors import InputError


def classifier(n, n_classes, seed=0):
    random = np.random.default_rng(seed)
    codes = random.integers(n_classes, size=n)
    logits = random.normal(size=(n, n_classes)) + 2 * np.eye(n_classes)[codes]
    logits[:, 1] = -np.inf  # never predicted
    return codes, softmax(logits, axis=1)


@pytest.mark.parametrize(("n", "n_classes"), [(50, 2), (500, 5), (5000, 121)])
def test_figures_agree_with_scikit_learn(n, n_classes):
    codes, probabilities = classifier(n, n_classes)
    found, classes, predicted = judge(codes, probabilities), range(n_classes), probabilities.argmax(1)
    assert not found.confusion[:, 1].any()
    assert found.log_loss == pytest.approx(log_loss(codes, probabilities))
    priors = np.tile(np.bincount(codes) / n, (n, 1))
    assert found.prior_log_loss == pytest.approx(log_loss(codes, priors))
    assert found.accuracy == pytest.approx((codes == predicted).mean())
    np.testing.assert_array_equal(found.confusion, confusion_matrix(codes, predicted, labels=classes))
    np.testing.assert_allclose(found.confusion_shares(), confusion_matrix(codes, predicted, normalize="true"))
    for code in classes[:7]:
        is_it = codes == code
        assert found.class_loss[code] == pytest.approx(log_loss(is_it, probabilities[:, code]))
        assert found.prior_loss[code] == pytest.approx(log_loss(is_it, np.full(n, is_it.mean())))


def test_rows_without_label_or_prediction_are_left_out():
    codes, probabilities = classifier(300, 4)
    expected = judge(codes[20:], probabilities[20:])
    codes[:10], probabilities[10:20] = -1, np.nan
    found = judge(codes, probabilities)
    np.testing.assert_allclose(found.class_loss, expected.class_loss)
    assert np.isnan(found.row_loss[:20]).all() and found.worst_rows(300).min() == 20


def test_half_precision_storage_changes_little():
    codes, probabilities = classifier(2000, 5)
    kept = codes != 1
    exact, stored = (judge(codes[kept], probabilities[kept].astype(kind)) for kind in (float, np.float16))
    np.testing.assert_allclose(stored.class_loss, exact.class_loss, atol=1e-3)
    assert judge(np.array([0]), np.array([[0, 1]], np.float16)).log_loss == pytest.approx(24 * np.log(2))


def test_the_worst_class_improves_least_as_a_share_of_its_prior_loss():
    codes = np.repeat([0, 1, 2, 3], [600, 200, 195, 5])
    probabilities = np.eye(5)[codes]  # the fifth class has no rows
    probabilities[codes == 1], probabilities[codes == 2] = [0, 0.7, 0.3, 0, 0], [0, 0.5, 0.5, 0, 0]
    found = judge(codes, probabilities)
    assert found.improvement.argmax() == 0 and found.improvement[:4].argmin() == 3
    assert found.worst_class == 2
    assert np.isnan(found.improvement_share[4]) and not found.confusion_shares()[4].any()
    assert judge(np.array([0, 0, 1, 1]), np.array([[9, 1], [8, 2], [7, 3], [1, 9]])).worst_class == 1
    assert judge(np.zeros(3, int), np.ones((3, 1))).worst_class is None


def test_confusions_their_rows_and_examples():
    codes, predicted = np.array([0, 0, 0, 0, 1, 1, 2]), np.array([0, 0, 0, 1, 1, 2, 2])
    probabilities = np.eye(3)[predicted] * 0.7 + 0.1
    probabilities[5] = [0, 0.01, 0.99]
    found = judge(codes, probabilities)
    assert found.largest_confusions() == [(1, 2, 1, 0.5), (0, 1, 1, 0.25)]
    assert found.confusion_shares(diagonal=False).sum() == 0.75
    assert np.trace(found.confusion_shares()) == 2.25
    assert list(found.most_confused(2)) == [1, 2] and list(found.most_confused(9)) == [1, 2, 0]
    assert list(found.rows_of(0, 1)) == [3]
    assert list(found.worst_rows(2)) == [5, 3] and list(found.worst_rows(1, np.arange(4))) == [3]
    assert set(found.examples(0, 3)) == {0, 1, 2} and list(found.examples(0, 9, without=1))[2:] == [3]
    assert list(interleave(np.array([1, 2, 3]), np.array([7]))) == [1, 7, 2, 3]


@pytest.mark.parametrize(
    ("codes", "probabilities", "message"),
    [
        ([0, 1], np.ones((3, 2)), r"shape \(3, 2\)"),
        ([0, 2], np.ones((2, 2)), "Class 2"),
        ([-1, -1], np.ones((2, 2)), "No row"),
    ],
)
def test_unusable_probabilities_are_refused(codes, probabilities, message):
    with pytest.raises(InputError, match=message):
        judge(codes, probabilities)
