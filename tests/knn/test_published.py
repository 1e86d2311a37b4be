"""The classifier reproduces published results on public data."""

import numpy as np

from knn import KNNClassifier
from tests.support.real_tables import OPTDIGITS_CORRECT


def test_optdigits_accuracy_equals_published_values(real_data):
    train, test = (
        np.loadtxt(real_data / "published" / f"optdigits.{part}", delimiter=",")
        for part in ("tra", "tes")
    )
    model = KNNClassifier(ties="lowest-label").fit(train[:, :-1], train[:, -1])
    correct = [
        int(np.sum(model.set_params(k=k).predict(test[:, :-1]) == test[:, -1]))
        for k in range(1, 12)
    ]
    assert correct == OPTDIGITS_CORRECT
