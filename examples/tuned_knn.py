"""Predict an animal's class from its nearest neighbours, with a Tversky weight tuned by cross-validation.

python examples/tuned_knn.py
"""

from pathlib import Path

import pandas as pd
from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import Pipeline

from simdsl.sklearn import NeighborsTransformer

zoo = pd.read_csv(Path(__file__).parent / "data" / "zoo.csv", index_col="animal")
traits, kind = zoo.drop(columns=["legs", "type"]), zoo["type"]
X_train, X_test, y_train, y_test = train_test_split(traits, kind, stratify=kind, random_state=0)

# t weighs the traits that only the new animal has, and 1 - t those that only its neighbour has.
pipeline = Pipeline(
    [
        ("neighbors", NeighborsTransformer("a/(a + t*b + (1 - t)*c)", n_neighbors=3)),
        ("vote", KNeighborsClassifier(n_neighbors=3, metric="precomputed", weights="distance")),
    ]
)
search = GridSearchCV(pipeline, {"neighbors__measure__t": [0, 0.25, 0.5, 0.75, 1]}, cv=3)
search.fit(X_train, y_train)

for parameters, score in zip(
    search.cv_results_["params"], search.cv_results_["mean_test_score"], strict=True
):
    print(f"t = {parameters['neighbors__measure__t']:<5} accuracy in cross-validation {score:.3f}")
accuracy = search.score(X_test, y_test)
print(
    f"With t = {search.best_params_['neighbors__measure__t']}, {accuracy:.0%} of held-out animals are right."
)
