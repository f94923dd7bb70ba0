"""`featsieve demo`."""


def demo() -> None:
    """Find the 10 pixels that best tell handwritten digits apart, and test them on new ones."""
    from sklearn.datasets import load_digits
    from sklearn.feature_selection import f_classif
    from sklearn.model_selection import train_test_split
    from sklearn.svm import SVC

    from featsieve import Sieve
    from featsieve.cli.output import print_panel, say

    X, y = load_digits(return_X_y=True, as_frame=True)
    train, test, y_train, y_test = train_test_split(X, y, random_state=0, stratify=y)
    say(f"scikit-learn's digits: {len(train)} training images of {X.shape[1]} pixels, 10 classes.")
    sieve = Sieve(10, random_state=0, verbose=True).fit(train, y_train)
    print_panel(sieve)

    varying = train.loc[:, train.std() > 0]
    anova = varying.columns[f_classif(varying, y_train)[0].argsort()[-10:]]
    panels = {"these 10 pixels": sieve.panel_names(), "ANOVA's best 10": anova, "all 64": X.columns}
    say(f"Accuracy of a support vector machine on {len(test)} unseen images:")
    for name, pixels in panels.items():
        say(f"  {name:16}{SVC().fit(train[pixels], y_train).score(test[pixels], y_test):7.1%}")
