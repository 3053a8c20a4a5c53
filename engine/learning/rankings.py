"""The scores and probabilities of single structures and their classes."""

import math
from collections import Counter

from engine.control import Control
from engine.learning.classes import StructureClass, classes_of
from engine.learning.gaps.marginal_likelihood import Appraiser
from engine.learning.scoring.scorer import FamilyScore, Scorer
from engine.learning.structures import Posterior, Structure


class ByWeight:
    def __init__(self, posterior: Posterior, scorer: Scorer, control: Control) -> None:
        self._posterior, self._scorer, self._control = posterior, scorer, control

    def score(self, structure: Structure) -> FamilyScore:
        return self._scorer.structure(structure)

    def ranked(self) -> list[tuple[float, Structure]]:
        """Each with its probability."""
        weighed = sorted(((math.fsum(self.score(dag)), dag) for dag in self._posterior.best), reverse=True)
        return [(self._share(log_weight), dag) for log_weight, dag in weighed]

    def class_probability(self, found: StructureClass) -> float | None:
        return None if found.log_weight is None else self._share(found.log_weight)

    def _share(self, log_weight: float) -> float:
        return min(1.0, math.exp(log_weight - self._posterior.log_total))


class ByFrequency(ByWeight):
    """For data with gaps, where a structure's weight is known only roughly."""

    def __init__(self, posterior: Posterior, scorer: Scorer, appraise: Appraiser, control: Control) -> None:
        super().__init__(posterior, scorer, control)
        self._appraise, (sets, choices) = appraise, posterior.draws
        self._seen = Counter(tuple(own[choice] for own, choice in zip(sets, row)) for row in choices.tolist())
        self._by_size: dict[int, list[Structure]] = {}
        for dag in self._seen:
            self._by_size.setdefault(sum(map(int.bit_count, dag)), []).append(dag)

    def score(self, structure: Structure) -> FamilyScore:
        return self._appraise(structure)

    def ranked(self) -> list[tuple[float, Structure]]:
        """A DAG drawn only once or twice stands for the many that were not, so those go by their scores."""
        dags = [
            dag for index, dag in enumerate(self._posterior.best) if not index or not self._control.time_is_up
        ]
        dags.sort(key=lambda dag: (max(self._seen[dag], 2), math.fsum(self.score(dag))), reverse=True)
        return [(self._seen[dag] / self._seen.total(), dag) for dag in dags]

    def class_probability(self, found: StructureClass) -> float | None:
        def has_its_edges(dag: Structure) -> bool:
            return all(dag[child] >> parent & 1 for parent, child in found.directed) and all(
                (dag[one] >> other | dag[other] >> one) & 1 for one, other in found.undirected
            )

        alike = filter(has_its_edges, self._by_size.get(len(found.directed) + len(found.undirected), ()))
        members = (dag for dag in alike if classes_of([dag], self._scorer, self._control)[0][:2] == found[:2])
        return sum(self._seen[dag] for dag in members) / self._seen.total()
