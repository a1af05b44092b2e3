"""The rankers and the whole ensemble, on simulated test scores of the size of Pereira 2018."""

import fast_select
import numpy as np
from skfeature.function.information_theoretical_based import CMIM, MIM, MRMR
from skfeature.function.similarity_based.reliefF import reliefF
from skfeature.function.statistical_based.chi_square import chi_square
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC
from sklearn.tree import DecisionTreeClassifier

import circumflex as cx
from circumflex.selection.rankers import information
from circumflex.selection.rankers.relieff import relieff as our_relieff
from circumflex.selection.rankers.sample import Sample
from validation.timing import cpu_seconds, warm_seconds

N_FEATURES = 79


def scores_table():
    """400 subjects, 89 of them events, and whole scores of which 30 carry signal."""
    rng, y = np.random.default_rng(0), (np.arange(400) < 89).astype(int)
    y = rng.permutation(y)
    latent = 0.55 * rng.normal(size=(400, 1)) + 0.83 * rng.normal(size=(400, N_FEATURES))
    latent[:, :30] += y[:, None] * rng.uniform(0.3, 1.2, 30)
    return np.round((latent - latent.min()) * rng.uniform(1, 8, N_FEATURES)), y


X, Y = scores_table()
FOLD = X[:320], Y[:320]


def scikit_feature_ranks(x, y):
    """Without LL21, which crashes on numpy 2.4. Our time includes it."""
    for ranker in (MIM.mim, CMIM.cmim, MRMR.mrmr):
        ranker(x, y, n_selected_features=N_FEATURES)
    reliefF(x, y)
    chi_square(x, y)


def rankers():
    ours = warm_seconds(lambda: cx.rank_features(*FOLD), 10)
    peers = {"scikit-feature": warm_seconds(lambda: scikit_feature_ranks(*FOLD), 1)}
    return "The six rankers, one fold of 320 x 79", ours, peers


def _sample(raw=False):
    return Sample(FOLD[0].T.copy(), FOLD[1], np.zeros(N_FEATURES, int), raw)


def relieff():
    theirs = fast_select.ReliefF(n_neighbors=5, backend="cpu", n_jobs=1)
    peers = {"fast-select": warm_seconds(lambda: theirs.fit(*FOLD), 10)}
    return "ReliefF, one fold", warm_seconds(lambda: our_relieff(_sample()), 10), peers


def mrmr():
    """fast-select is handed the bins, which our time includes."""
    bins = _sample().categories.T.astype(int)
    theirs = fast_select.mRMR(N_FEATURES, backend="cpu")
    peers = {"fast-select": warm_seconds(lambda: theirs.fit(bins, FOLD[1]), 10)}
    return "MRMR, one fold", warm_seconds(lambda: information.mrmr(_sample()), 10), peers


def chi2():
    """fast-select has the raw form, so that is the one timed."""
    peers = {"fast-select": warm_seconds(lambda: fast_select.chi2(*FOLD), 50)}
    return (
        "Raw chi-squared, one fold",
        warm_seconds(lambda: information.chi_squared(_sample(raw=True)), 50),
        peers,
    )


def sklearn_fold(result, fold):
    """The five classifiers on every size of one fold, given our ranking and SMOTE rows."""
    folds, order = result.folds, np.argsort(result.places["Ensemble"][fold])
    training = folds.balanced(folds.imputed(folds.resamples.training_rows(fold))[0], fold)
    x = training.predictors.values.T
    y = training.outcome.codes
    held_out = folds.resamples.held_out[fold]
    for k in range(1, N_FEATURES + 1):
        for model in (
            GaussianNB(),
            DecisionTreeClassifier(min_samples_split=20, min_samples_leaf=7),
            make_pipeline(StandardScaler(), SVC(gamma=1 / k, probability=True)),
            make_pipeline(
                StandardScaler(), SVC(kernel="poly", gamma=1 / k, coef0=1, probability=True)
            ),
            make_pipeline(StandardScaler(), LogisticRegression()),
        ):
            scores = model.fit(x[:, order[:k]], y).predict_proba(X[held_out][:, order[:k]])
            roc_auc_score(Y[held_out], scores[:, 0])


def ensemble():
    """The peers' loop is timed on one of the 50 folds."""
    cx.ensemble_select(X[:, :4], Y, repeats=1, seed=1)
    results = []
    ours = cpu_seconds(lambda: results.append(cx.ensemble_select(X, Y, seed=42)))
    per_fold = warm_seconds(lambda: sklearn_fold(results[0], 0), 1) + warm_seconds(
        lambda: scikit_feature_ranks(*FOLD), 1
    )
    return (
        "ensemble_select, 400 x 79, 10 x 5 folds, all sizes",
        ours,
        {"scikit-feature and scikit-learn": 50 * per_fold},
    )
