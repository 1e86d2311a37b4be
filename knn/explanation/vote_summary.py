"""A classifier's answer in words: the tally, the class weights and a tied vote."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from knn.dataset import Dataset
from knn.estimators.classifier import KNNClassifier
from knn.estimators.explanation import Explanation
from knn.formatting import format_float, format_list, format_vote_count, quote_text
from knn.neighbors.ranking import argsort_descending, compute_rank_keys


@dataclass(frozen=True, eq=False)
class VoteSummary:
    """Describes the `explanation` of a `model` that was fitted on `data`. See `MeanSummary`."""

    data: Dataset
    model: KNNClassifier
    explanation: Explanation

    @property
    def answer(self) -> str:
        return str(self.explanation.label)

    def format_label(self, row: int) -> str:
        return self.data.classes[int(self.data.codes[row])]

    def get_weight(self, rank: int, row: int) -> float:
        """Voters that are not listed have the weight of the last, apart from its class weight."""
        neighbors, class_weights = self.explanation.neighbors, self.explanation.class_weights
        neighbor = neighbors[min(rank, len(neighbors)) - 1]
        return neighbor.weight * (
            class_weights.get(self.format_label(row), 1) / class_weights.get(neighbor.label, 1)
        )

    @property
    def has_mixed_boundary_tie(self) -> bool:
        """Whether the rows that tie at rank k have different classes."""
        codes = self.data.codes.take(self.explanation.ties.row_indices)
        return bool((codes != codes[:1]).any())

    @property
    def has_scikit_learn_equivalent(self) -> bool:
        """scikit-learn's classifier has no class weights, so its vote would be a different one."""
        return not self.explanation.class_weights

    def describe_weights(self) -> list[str]:
        if not (class_weights := self.explanation.class_weights):
            return []
        factors = (f"{format_float(x)} for {quote_text(c)}" for c, x in class_weights.items())
        listing = format_list(factors, len(class_weights))
        sentences = [f"Each vote is multiplied by its class’s weight: {listing}."]
        if self.model.class_weight == "balanced":
            sentences.append("Those are balanced: the mean class size ÷ the class’s own size.")
        return sentences

    def _describe_totals(self) -> list[str]:
        """Return a phrase for each class that has votes, with the largest total first."""
        labels, totals = list(self.explanation.tally), list(self.explanation.tally.values())
        labels = [labels[i] for i in argsort_descending(np.array(totals)) if totals[i]]
        if any(label[-1].isdigit() for label in labels):  # "1 2" would not read as 2 votes.
            return [
                f"{self._format_total(c, self._format_votes)} for {quote_text(c)}" for c in labels
            ]
        return [f"{label} {self._format_total(label, format_float)}" for label in labels]

    def _format_total(self, label: str, format_votes: Callable[[float], str]) -> str:
        explanation = self.explanation
        text = format_votes(explanation.unweighted_tally[label])
        if class_weight := explanation.class_weights.get(label):
            text += f" × {format_float(class_weight)} = {format_float(explanation.tally[label])}"
        return text

    def describe_tally(self) -> str:
        explanation, entries = self.explanation, self._describe_totals()
        is_exact_match = self.model.weights == "distance" and explanation.neighbors[0].distance == 0
        remark = " (rows at distance 0 take the whole vote)" * is_exact_match
        return f"Tally: {', '.join(entries)}{remark}. Answer: {explanation.label}."

    def _format_votes(self, total: float) -> str:
        is_uniform = self.model.weights == "uniform"
        return format_vote_count(total) if is_uniform else f"weight {format_float(total)}"

    def describe_vote_ties(self) -> list[str]:
        winner, labels = self.explanation.label, self.explanation.ties.classes
        if not labels:
            return []
        reason = self._describe_tie_break()
        note = f"Tied vote between {format_list(labels)}: {winner} wins because {reason}."
        if labels[0] != winner and self.has_scikit_learn_equivalent:
            note += f" scikit-learn takes the label that sorts first, and would say {labels[0]}."
        return [note]

    def _describe_tie_break(self) -> str:
        if self.model.ties != "nearest":
            return "its label sorts first"
        if self.model.distance_ties == "share":
            if self._has_equally_near_leaders():
                return "their nearest neighbors are equally near and its label sorts first"
            return "it has the nearest neighbor"
        neighbors, labels = self.explanation.neighbors, self.explanation.ties.classes
        winner, *others = (neighbor for neighbor in neighbors if neighbor.label in labels)
        runner_up = next(neighbor for neighbor in others if neighbor.label != winner.label)
        if np.ptp(compute_rank_keys(np.array([winner.distance, runner_up.distance]))):
            return "it has the nearest neighbor"
        winner_number, runner_up_number = self.data.row_numbers[[winner.row, runner_up.row]]
        return f"its row {winner_number} is as near as row {runner_up_number} and comes first"

    def _has_equally_near_leaders(self) -> bool:
        """Whether several of the tied classes have a voter as near as the nearest of them all."""
        neighbors, labels = (
            self.explanation.neighbors[: self.model.k],
            self.explanation.ties.classes,
        )
        leaders = [neighbor for neighbor in neighbors if neighbor.label in labels]
        keys = compute_rank_keys(np.array([n.distance for n in (*leaders, neighbors[-1])]))
        if keys[0] == keys[-1]:  # No leader has a voter before the k-th distance.
            return True
        return len({n.label for n, key in zip(leaders, keys, strict=False) if key == keys[0]}) > 1
