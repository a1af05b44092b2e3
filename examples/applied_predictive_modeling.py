"""Kuhn and Johnson, Applied Predictive Modeling, chapter 19: lda on all the Alzheimer predictors.

The book is from before R 3.6, so its seeds need the older rule of sampling.
"""

import circumflex as cx

PRINTED = {"Sens": 0.6857, "Spec": 0.8294, "Accuracy": 0.7900, "Kappa": 0.4910}
ROC_IN_CARET_7 = 0.8424  # The book has 0.8439: its caret let pROC pick a direction in each fold.

data = cx.ad_data()
genotype, y = data.pop("Genotype"), data.pop("Class")
x = data.assign(**{allele: genotype.str.contains(allele) for allele in ("E2", "E3", "E4")})
y = y.astype("category").cat.reorder_categories(["Impaired", "Control"])

rows = cx.create_data_partition(y, p=0.8, seed=cx.RStream(730, "Rounding"))
x, y = x.iloc[rows], y.iloc[rows]
index = cx.create_multi_folds(y, times=5, seed=cx.RStream(104, "Rounding"))
control = cx.TrainControl(
    "repeatedcv", index=index, summary_function=["twoClassSummary", "defaultSummary"]
)
fit = cx.train(x, y, method="lda", metric="ROC", tol=1e-12, control=control, seed=721)
print(fit)

found = fit.results.drop(columns="parameter").iloc[0].round(4)
assert x.shape == (267, 132)
assert found[list(PRINTED)].to_dict() == PRINTED
assert found["ROC"] == ROC_IN_CARET_7
print("\nThese are the book's figures.")
