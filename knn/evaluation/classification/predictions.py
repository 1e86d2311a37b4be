"""The class that each k predicts for each scored row."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from knn.array_types import FloatArray, IntArray
from knn.estimators.classifier import KNNClassifier
from knn.estimators.vote_search import search_votes
from knn.estimators.voting import Votes
from knn.evaluation.classification.roc import ShareCollector, VoteShares
from knn.evaluation.pooling import Experiment, search_splits
from knn.progress import Steps


def predict_classes(
    experiment: Experiment[KNNClassifier], include_shares: bool
) -> Steps[tuple[IntArray, VoteShares | None]]:
    """Return the class codes, (ks, pooled rows), and with `include_shares` what ROC needs."""
    ks, row_count = experiment.ks, len(experiment.plan.pooled_rows)
    predicted = np.empty((len(ks), row_count), np.min_scalar_type(len(experiment.model.classes_)))
    collector, vote_ids = ShareCollector(ks), np.empty(row_count, np.intp)

    def reduce_votes(votes: Votes) -> Sequence[NDArray[Any]]:
        if len(ks) == 1:
            winners = votes.decide_winners()[0][:, None]
        else:
            winners = votes.predict_for_each_k()[np.array(ks) - 1].T
        return [winners, collector.add_votes(votes)] if include_shares else [winners]

    def search_split(
        model: KNNClassifier, queries: FloatArray, own_rows: IntArray | None, span: slice
    ) -> Steps[None]:
        outputs = [predicted.T[span], vote_ids[span]][: 1 + include_shares]
        rule = replace(model.voting_rule_, k=ks[-1])
        tally_count = rule.k if ks[1:] or include_shares else 1
        arguments = model.index_, model.codes_, rule, queries, reduce_votes, outputs
        return search_votes(*arguments, own_rows, tally_count)

    yield from search_splits(experiment, search_split, [*predicted, vote_ids])
    return predicted, collector.create_shares(vote_ids) if include_shares else None
