"""A check of LightGBM's model text. LightGBM follows its offsets and positions without one."""

import re

import numpy as np

from featsieve.model.storage.fields import require

HEADER = re.compile(
    r"tree\nversion=v\d+\nnum_class=(\d+)\nnum_tree_per_iteration=\1\nlabel_index=0\n"
    r"max_feature_idx=(\d+)\n(?:(?:feature_names|feature_infos)=[ -~]*\n){2}"
    r"tree_sizes=([\d ]*)\n\n",
    re.ASCII,
)
TREE = re.compile(r"Tree=\d+\n(?:[a-z_]+=[-+.\d einf]*\n){1,20}\n\n", re.ASCII)
BY_SPLIT: tuple[str, ...] = (
    "split_feature",
    "threshold",
    "decision_type",
    "left_child",
    "right_child",
)
BY_SPLIT += ("split_gain", "internal_value", "internal_weight", "internal_count")
BY_LEAF = ("leaf_value", "leaf_weight", "leaf_count")
PROBLEM = "has ill-formed trees"


def check_trees(text: str, n_features: int, n_sums: int) -> None:
    if not (header := HEADER.match(text)):
        raise ValueError(PROBLEM)
    start, lengths = header.end(), list(map(int, header[3].split()))
    suits = (int(header[1]), int(header[2]) + 1) == (n_sums, n_features)
    require(suits and len(lengths) % n_sums == 0, "has trees for other inputs or outputs")
    for length in lengths:
        require(TREE.fullmatch(tree := text[start : start + length]), PROBLEM)
        lines = (line.split("=") for line in tree.strip().splitlines())
        _check_tree({key: np.array(row.split(), float) for key, row in lines}, n_features)
        start += length
    require(text.startswith("end of trees\n", start), PROBLEM)


def _check_tree(tree: dict[str, np.ndarray], n_features: int) -> None:
    """A child is a later split, or the leaf ~child. A split of levels has a set of them as bits."""
    n_splits, bounds = len(tree["leaf_value"]) - 1, tree.get("cat_boundaries", np.zeros(1))
    counts = [*tree["num_leaves"], *tree["num_cat"], *tree["is_linear"]]
    require(counts == [n_splits + 1, len(bounds) - 1, 0], PROBLEM)
    lengths = dict.fromkeys(BY_SPLIT, n_splits) | dict.fromkeys(BY_LEAF, n_splits + 1)
    require(not n_splits or all(len(tree[key]) == n for key, n in lengths.items()), PROBLEM)
    children = np.array([tree["left_child"], tree["right_child"]])
    is_split = (children > np.arange(n_splits)) & (children < n_splits)
    require((is_split | np.isin(children, ~np.arange(n_splits + 1))).all(), PROBLEM)
    require(all(0 <= feature < n_features for feature in tree["split_feature"]), PROBLEM)
    sets = tree["threshold"][tree["decision_type"] % 2 == 1]
    require(np.isin(sets, np.arange(len(bounds) - 1)).all(), PROBLEM)
    require(np.isin(bounds, np.arange(len(tree.get("cat_threshold", ())) + 1)).all(), PROBLEM)
