"""The recipes as plain scikit-learn pipelines, written from docs/methods.md and sharing no code with the package.

Tests use them for right answers, and benchmarks as the peer to beat. A normalisation of each sample alone is computed
once, outside the pipeline, as a careful user would.
"""

import numpy as np
from scipy.special import expit, logit
from scipy.stats import rankdata, zscore
from sklearn.base import BaseEstimator, ClassifierMixin, TransformerMixin, clone
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVC

EXACT = {"solver": "newton-cholesky", "tol": 1e-12}
QUICK = {"solver": "lbfgs", "tol": 1e-6}  # the faster solver, for a fair race


def log_cpm(counts):
    return np.log2(counts / counts.sum(axis=1, keepdims=True) * 1e6 + 0.25)


def capped_cpm(counts):
    """With a last column that holds the value of 0.5 plain CPM in each sample, for the filter."""
    library = np.array([np.minimum(row, np.percentile(row, 99)).sum() for row in counts])[:, None]
    return np.log2(np.column_stack([counts, counts.sum(axis=1) * 0.5e-6]) / library * 1e6 + 1)


def standardised(values):
    return zscore(values, axis=1, nan_policy="omit") if values.shape[1] >= 500 else values


def normalised(name, values):
    """Those that need no fitting."""
    return {"log_cpm": log_cpm, "capped_cpm": capped_cpm, "standardised": standardised}.get(name, np.asarray)(values)


class Expressed(TransformerMixin, BaseEstimator):
    """The expression filter, on log-CPM or on what `capped_cpm` gives."""

    def __init__(self, capped=False):
        self.capped = capped

    def fit(self, X, y=None):
        self.keep_ = ((X[:, -1:] if self.capped else np.log2(0.75)) <= X).mean(axis=0) >= 0.25
        self.keep_[-1] &= not self.capped
        return self

    def transform(self, X):
        return X.compress(self.keep_, axis=1)


class Complete(TransformerMixin, BaseEstimator):
    """The missingness filter, then median imputation."""

    def fit(self, X, y=None):
        missing = np.isnan(X).mean(axis=0)
        self.keep_, self.median_ = missing <= 0.2 + 1e-9, np.zeros(X.shape[1])
        self.median_[self.keep_] = np.median(X[:, self.keep_], axis=0)
        gaps = self.keep_ & (missing > 0)
        self.median_[gaps] = np.nanmedian(X[:, gaps], axis=0)
        return self

    def transform(self, X):
        return np.where(np.isnan(X), self.median_, X).compress(self.keep_, axis=1)


class Corrected(TransformerMixin, BaseEstimator):
    """TMM or median of ratios, refitted on raw counts; then the expression filter."""

    def __init__(self, method):
        self.method = method

    def fit(self, X, y=None):
        totals = X.sum(axis=1)
        self.keep_ = (X / totals[:, None] * 1e6 >= 0.5).mean(axis=0) >= 0.25
        if self.method == "tmm":
            quartiles = np.quantile(X[:, X.any(axis=0)], 0.75, axis=1) / totals
            self.reference_ = X[np.argmin(np.abs(quartiles - quartiles.mean()))]
        else:
            self.genes_ = X.all(axis=0)
            self.centre_, self.library_ = np.log(X[:, self.genes_]).mean(axis=0), np.exp(np.log(totals).mean())
        return self

    def factor(self, x):
        if self.method != "tmm":
            own = x[self.genes_]
            return np.exp(np.median(np.log(own[own > 0]) - self.centre_[own > 0])) * self.library_ / x.sum()
        both = (x > 0) & (self.reference_ > 0)
        a, b, total_a, total_b = x[both], self.reference_[both], x.sum(), self.reference_.sum()
        m, level = np.log2((a / total_a) / (b / total_b)), (np.log2(a / total_a) + np.log2(b / total_b)) / 2
        keep = np.ones(len(a), bool)
        for values, trim in ((m, 0.3), (level, 0.05)):
            ranks, cut = rankdata(values), np.floor(len(a) * trim)
            keep &= (ranks >= cut + 1) & (ranks <= len(a) - cut)
        weights = 1 / ((total_a - a) / total_a / a + (total_b - b) / total_b / b)
        return 2 ** np.average(m[keep], weights=weights[keep]) if keep.any() else 1.0

    def transform(self, X):
        cpm = X.compress(self.keep_, axis=1) / X.sum(axis=1, keepdims=True) * 1e6
        return np.log2(cpm + 0.25) - np.log2([[self.factor(x)] for x in X])


class Selected(TransformerMixin, BaseEstimator):
    """Selection and scaling. The evidence rides along as a last column, for the classifier."""

    def __init__(self, method="moderated_t", k=800, plain=False):
        self.method = method
        self.k = k
        self.plain = plain

    def fit(self, X, y):
        a, b, n = X[y == 1], X[y == 0], len(y)
        sd = np.sqrt((a.var(axis=0) * len(a) + b.var(axis=0) * len(b)) / (n - 2))
        varies = np.ptp(X, axis=0) > 0
        typical, moderated = sd[varies].mean(), self.method == "moderated_t"
        scale = np.where(varies, sd + typical * moderated, np.inf)
        score = np.abs(a.mean(axis=0) - b.mean(axis=0)) * np.sqrt(len(a) * len(b) / n) / scale
        k = min(max(self.k, 50 * (self.method == "cohens_d")), varies.sum())
        padded = np.append(score, 0)
        best = np.argpartition(-padded, k)[: k + 1]
        best = best[np.argsort(-padded[best], kind="stable")]
        top, cut = best[:k], padded[best[k]]
        t, noise = score[top], X[:, top].var(axis=0, ddof=1) / scale[top] ** 2
        if moderated:
            self.evidence_ = max(0, 1 - noise @ ((t - cut) * (3 * t - cut)) / np.sum((t * (t - cut)) ** 2))
        else:
            self.evidence_ = max(0, 1 - noise.sum() / (t @ (t - cut)))
        if self.method == "cohens_d":
            alike, kept = np.abs(np.corrcoef(X[:, top].T)) >= 0.85, []
            for j in range(k):
                if not alike[j, kept].any():
                    kept.append(j)
            top = top[kept[: self.k]]
        self.columns_, self.mean_, self.sd_ = top, X[:, top].mean(axis=0), X[:, top].std(axis=0)
        weight = score[top] - cut + 1e-9 if moderated else 1
        factor = weight / (self.sd_ + (0 if self.plain else typical))
        self.factor_ = factor / np.linalg.norm(factor * self.sd_)
        self.level_ = 1.5 * X[:, top].mean(axis=1).std() if len(top) == varies.sum() else np.inf
        return self

    def transform(self, X):
        z = X[:, self.columns_] - self.mean_
        if not self.plain:
            level = z.mean(axis=1, keepdims=True)
            levelled = z - level + np.clip(level, -self.level_, self.level_)
            z = 0.97 * np.clip(levelled, -1.5 * self.sd_, 1.5 * self.sd_) + 0.03 * z
        return np.column_stack([z * self.factor_, np.full(len(X), self.evidence_)])


class Covariates(TransformerMixin, BaseEstimator):
    """Numbers and two-level categories coded 0 and 1, with their evidence as a last column."""

    def fit(self, X, y):
        self.median_ = np.nanmedian(X, axis=0)
        X = np.where(np.isnan(X), self.median_, X)
        self.mean_, self.scale_ = X.mean(axis=0), np.where(X.std(axis=0) > 0, X.std(axis=0), np.inf) * X.shape[1] ** 0.5
        z = (X - self.mean_) / self.scale_
        between = ((z[y == 1].mean(axis=0) - z[y == 0].mean(axis=0)) ** 2).sum() * len(y) * y.var()
        self.evidence_ = max(0, 1 - z.var(axis=0, ddof=1).sum() / between) if between else 0
        return self

    def transform(self, X):
        z = (np.where(np.isnan(X), self.median_, X) - self.mean_) / self.scale_
        return np.column_stack([z, np.full(len(X), self.evidence_)])


class Scored(ClassifierMixin, BaseEstimator):
    def predict_proba(self, X):
        p = np.round(np.clip(expit(self.decision_function(X)), 1e-6, 1 - 1e-6), 8)
        return np.column_stack([1 - p, p])

    def predict(self, X):
        return (self.predict_proba(X)[:, 1] >= 0.5).astype(int)


def calibration(ridge, X, y, evidence):
    centroids = X @ (X[y == 1].mean(axis=0) - X[y == 0].mean(axis=0))
    a, b = centroids[y == 1], centroids[y == 0]
    pooled = np.sqrt((a.var() * len(a) + b.var() * len(b)) / (len(y) - 2))
    real, variance, spread = (
        evidence * (a.mean() - b.mean()) / pooled,
        1 / len(a) + 1 / len(b),
        centroids.std() / pooled,
    )
    d = min(max(real / (1 + (10 * variance / max(real, 1e-99)) ** 2), 1.3 * variance**0.5), 6 / spread)
    mean, sd = ridge(X).mean(), ridge(X).std()
    return lambda Z: logit(y.mean()) + d * (spread * (ridge(Z) - mean) / sd - (0.5 - y.mean()) * real)


class Learner(Scored):
    def __init__(self, name="ridge", C=1.0, solver=EXACT):
        self.name = name
        self.C = C
        self.solver = solver

    def fit(self, X, y):
        self.classes_, self.evidence_, X = np.array([0, 1]), X[0, -1], X[:, :-1]
        evidence = max(self.evidence_, 0.1)
        if self.name == "ridge":
            ridge = LogisticRegression(C=self.C * min(1, 40 / len(y)), **self.solver).fit(X, y).decision_function
            self.score_ = calibration(ridge, X, y, self.evidence_)
        elif self.name == "comparator":
            self.score_ = LogisticRegression(C=self.C * evidence, **self.solver).fit(X, y).decision_function
        elif self.name == "lightgbm":
            from lightgbm import LGBMClassifier

            sized = {"max_depth": 2, "num_leaves": 4, "min_child_samples": 3, "min_data_in_bin": 1, "reg_lambda": 1}
            booster = LGBMClassifier(n_estimators=50, learning_rate=0.06, colsample_bytree=0.3, **sized)
            booster.set_params(random_state=0, n_jobs=1, verbosity=-1, feature_pre_filter=False, force_col_wise=True)
            self.booster_ = booster.fit(X.astype("f4").astype(float), y).booster_
            self.score_ = lambda Z: self.booster_.predict(Z.astype("f4").astype(float), raw_score=True, num_threads=1)
        else:
            if self.name == "svc":
                raw = SVC(gamma=1.0, class_weight="balanced", tol=self.solver["tol"]).fit(X, y).decision_function
            else:
                a, b = X[y == 1], X[y == 0]
                within = (a.var(axis=0) * len(a) + b.var(axis=0) * len(b)) / len(y)
                direction = (a.mean(axis=0) - b.mean(axis=0)) / (within + 1e-9)

                def raw(Z):
                    return Z @ direction

            scores = raw(X)
            mean, sd = scores.mean(), scores.std()
            link = LogisticRegression(C=0.5 * evidence, **self.solver).fit((scores[:, None] - mean) / sd, y)
            self.score_ = lambda Z: max(link.coef_[0, 0], 0.01) * (raw(Z) - mean) / sd + link.intercept_[0]
        return self

    def decision_function(self, X):
        return self.score_(X[:, :-1])


class Weighted(Scored):
    """C: the first q columns are covariates."""

    def __init__(self, omics, q, solver=EXACT):
        self.omics = omics
        self.q = q
        self.solver = solver

    def fit(self, X, y):
        self.classes_, self.prior_ = np.array([0, 1]), logit(y.mean())
        self.a_ = clinical_pipeline(self.solver).fit(X[:, : self.q], y)
        self.b_ = clone(self.omics).fit(X[:, self.q :], y)
        trust = np.clip([self.a_[-1].evidence_ / 0.7, self.b_[-1].evidence_ / 0.2], [0.3, 0.5], 1)
        trust /= trust.max()
        scores = self.scores(X) * trust
        covariance = sum(np.cov(scores[y == label].T, ddof=0) * np.sum(y == label) for label in (0, 1))
        self.weights_ = trust * np.trace(covariance) / max(covariance.sum(), np.trace(covariance))
        return self

    def scores(self, X):
        both = [self.a_.decision_function(X[:, : self.q]), self.b_.decision_function(X[:, self.q :])]
        return np.column_stack(both) - self.prior_

    def decision_function(self, X):
        return self.prior_ + self.scores(X) @ self.weights_


class Joint(TransformerMixin, BaseEstimator):
    """The proteomics paper's combined design: the first q columns are covariates."""

    def __init__(self, q, k=30):
        self.q = q
        self.k = k

    def fit(self, X, y):
        self.a_ = Covariates().fit(X[:, : self.q], y)
        self.b_ = make_pipeline(Complete(), Selected("cohens_d", self.k, plain=True)).fit(X[:, self.q :], y)
        return self

    def transform(self, X):
        a, b = self.a_.transform(X[:, : self.q]), self.b_.transform(X[:, self.q :])
        share = self.q / (self.q + b.shape[1] - 1)
        evidence = share * a[:, -1] + (1 - share) * b[:, -1]
        return np.column_stack([a[:, :-1] * share**0.5, b[:, :-1] * (1 - share) ** 0.5, evidence])


def clinical_pipeline(solver=EXACT):
    return make_pipeline(Covariates(), Learner("comparator", C=2.0, solver=solver))


def omics_pipeline(normalisation="capped_cpm", selection="moderated_t", k=800, classifier="ridge", solver=EXACT):
    """Takes what `normalised` gives."""
    filters = {"capped_cpm": Expressed(True), "log_cpm": Expressed(), "none": Complete(), "standardised": Complete()}
    first = filters.get(normalisation, Corrected(normalisation))
    return make_pipeline(first, Selected(selection, k), Learner(classifier, solver=solver))


def splits(dealt):
    """scikit-learn's (train, test) pairs for repeats x n fold numbers."""
    return [(np.flatnonzero(row != k), np.flatnonzero(row == k)) for row in dealt for k in range(row.max() + 1)]
