"""A model of your own: scikit-learn's boosted trees on gayau's features.

gayau fit --model examples/boosted_trees.py --set depth=4 --name trees
"""

from sklearn.ensemble import HistGradientBoostingClassifier


def model(depth=3, trees=100):
    return HistGradientBoostingClassifier(
        max_depth=depth, max_iter=trees, learning_rate=0.06, min_samples_leaf=100, early_stopping=False
    )
