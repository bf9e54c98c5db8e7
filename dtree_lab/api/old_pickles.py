"""Opening pickles safely, and migrating those of release 0.1, which name its internal classes."""

import io
import pickle
from abc import ABC
from collections.abc import Callable
from typing import Any

import numpy as np

from dtree_lab.api.model_file import FORMAT, Data, RefusedFileError, boosted_data, rule_set_data

OLD_MODELS = {"api.tree.Tree", "api.ensembles.RuleSet", "api.ensembles.Boosted"}
OLD_PARTS = """
    data.columns.Column data.dataset.Schema learn.boosting.Boosted learn.c45.C45 learn.c50.C50
    learn.candidates.Candidates learn.candidates.Grouping learn.conditions.Condition learn.fit.Fit
    learn.fit.Review learn.grow.Growth learn.grow.Round learn.id3.ID3 learn.nodes.Nodes
    learn.rule_search.Rule learn.rulesets.RuleSet
    measures.total_entropy measures.total_errors measures.total_gini
"""
OLD_ALGORITHMS = {"ID3": "ID3", "C45": "C4.5", "C50": "C5.0"}
OLD_STOPS = {
    "": None,
    "a trial made almost no mistakes": "too_good",
    "a trial was too weak to help": "too_weak",
}
HARMLESS = """
    builtins.object builtins.set builtins.frozenset copyreg._reconstructor _codecs.encode
    collections.OrderedDict datetime.date datetime.datetime datetime.time datetime.timedelta
    datetime.timezone decimal.Decimal fractions.Fraction numpy.dtype numpy._core.multiarray.scalar
    numpy._core.numeric._frombuffer pandas.Interval pandas._libs.interval.Interval
    pandas._libs.tslibs.timestamps._unpickle_timestamp
    pandas._libs.tslibs.timedeltas._timedelta_unpickle
    dtree_lab.sklearn.ID3Classifier dtree_lab.sklearn.C45Classifier dtree_lab.sklearn.C50Classifier
    dtree_lab.sklearn.CARTClassifier dtree_lab.sklearn.CARTRegressor
"""
# Called with other arguments, the real ones could allocate or point at any memory.
STAND_INS: dict[str, Any] = {
    "builtins.bytes": lambda: b"",
    "numpy.ndarray": None,
    "numpy._core.multiarray._reconstruct": lambda *_: np.empty(0),
}
PYTHON_2 = {"__builtin__": "builtins", "copy_reg": "copyreg"}  # as protocols 0 to 2 spell them


class _OldPart:
    """Holds the fields of an old class, and runs none of its code."""

    def __setstate__(self, state: Any) -> None:
        vars(self).update(state if isinstance(state, dict) else {})  # any other is never read


OLD_CLASSES: Data = {
    f"dtree_lab.{name}": type(name.split(".")[-1], (_OldPart,), {}) for name in OLD_PARTS.split()
}


def unpickle(content: bytes, build: Callable[[Data], Any], trusted: bool) -> Any:
    """What a pickle holds, with each model in it made by `build` from the model file's data."""
    models = []

    def built(data: Data) -> Any:
        models.append(build(data))
        return models[-1]

    class OldModel(ABC):  # noqa: B024 (the base of a Model, so that one can become the other)
        def __setstate__(self, state: Data) -> None:
            # The list or classifier that holds this object needs it to become the model in place.
            model = built(_migrated(state["fitted"], state["class_counts"]))
            self.__class__, self.__dict__ = type(model), vars(model)

    known = OLD_CLASSES | {f"dtree_lab.{name}": OldModel for name in OLD_MODELS}
    known |= {"dtree_lab.read_model": built} | ({} if trusted else STAND_INS)

    base: Any = pickle.Unpickler
    source: tuple[Any, ...] = (io.BytesIO(content),)
    if trusted and b"joblib.numpy_pickle" in content:  # joblib writes arrays outside the pickle
        from joblib.numpy_pickle import NumpyUnpickler

        base, source = NumpyUnpickler, ("", *source, None)

    class Unpickler(base):
        def find_class(self, module: str, name: str) -> Any:
            path = f"{PYTHON_2.get(module, module)}.{name}".replace("numpy.core.", "numpy._core.")
            if path in known:
                return known[path]
            if trusted or path in HARMLESS.split():
                return super().find_class(module, name)
            raise RefusedFileError(
                f"This pickle holds a {path}, which is not part of a model, and a pickle can run "
                "any code. If you made the file yourself, add trusted=True."
            )

    found = Unpickler(*source).load()
    if not models:
        raise ValueError("This pickle holds no model.")
    return found


def _migrated(fitted: Any, class_counts: Any) -> Data:
    schema = fitted.schema
    *features, target = [{**vars(c), "unit": ""} for c in (*schema.features, schema.target)]
    return {
        "format": FORMAT,
        "version": 1,
        "features": features,
        "target": {**target, "place": schema.target_place},
        "class_counts": class_counts,
        "model": _migrated_model(fitted),
    }


def _migrated_model(old: Any) -> Data:
    if type(old).__name__ == "Boosted":
        members = list(map(_migrated_model, old.members))
        return boosted_data(members, old.default, OLD_STOPS[old.stopped])
    if type(old).__name__ == "RuleSet":
        return rule_set_data(old.rules, old.default, old.winnowed)
    unused = ("measure", "winnow", "costs", "has_bar", "leaves_a_row")
    zeros = np.zeros(len(old.nodes.feature))
    return {
        "kind": "tree",
        "algorithm": OLD_ALGORITHMS[type(old.rules).__name__],
        "settings": {name: value for name, value in vars(old.rules).items() if name not in unused},
        "nodes": {**vars(old.nodes), "mean": zeros, "squared_error": zeros},
        "costs": old.costs,
        "winnowed": [int(index) for index in old.winnowed],
    }
