import numpy as np
import pytest
from lightgbm import LGBMClassifier
from scipy.special import expit
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import (
    ExtraTreesClassifier,
    GradientBoostingClassifier,
    HistGradientBoostingClassifier,
    RandomForestClassifier,
)
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from xgboost import XGBClassifier

from tests.applicants import applicants, in_table_order, question
from whodunit_core.model.black_box import BlackBox
from whodunit_core.model.trees import Trees
from whodunit_core.model.user_learner import UserLearner
from whodunit_core.reading.files import from_frame
from whodunit_core.table.preparation import prepare

FEW = {"n_estimators": 12}
LIGHT = FEW | {"verbose": -1, "n_jobs": 1, "min_data_per_group": 5, "min_child_samples": 5}


def encoded(*steps, sparse=0.0, blanks=True):
    numbers = "passthrough" if blanks else make_pipeline(SimpleImputer(), StandardScaler())
    columns = make_column_transformer(
        (OneHotEncoder(), ["housing"]), remainder=numbers, sparse_threshold=sparse
    )
    return make_pipeline(columns, *steps)


@pytest.fixture(scope="module")
def dataset():
    frame = applicants().astype({"housing": "category"})
    frame["debt"] = frame["debt"].mask((frame.index % 4 == 0) & (frame["outcome"] == "no"))
    return in_table_order(prepare(from_frame(frame), question()).dataset)


def wrapped(classifier, dataset, favourable=1):
    learner = UserLearner(
        classifier=classifier,
        schema=dataset.schema,
        unfavourable=(1 - favourable,),
        favourable=(favourable,),
    )
    classifier.fit(learner.frame(dataset.values), (dataset.labels == favourable).astype(int))
    return learner, learner.wrap(classifier, dataset.values, dataset.labels)


@pytest.mark.parametrize("favourable", [1, 0])
@pytest.mark.parametrize(
    "classifier",
    [
        LGBMClassifier(**LIGHT),
        LGBMClassifier(**LIGHT, zero_as_missing=True),
        XGBClassifier(**FEW, n_jobs=1, enable_categorical=True, max_cat_to_onehot=1),
        HistGradientBoostingClassifier(max_iter=12),
        encoded(XGBClassifier(**FEW, n_jobs=1), sparse=1.0),
        encoded(RandomForestClassifier(**FEW)),
        encoded(ExtraTreesClassifier(**FEW)),
        encoded(GradientBoostingClassifier(**FEW), blanks=False),
        encoded(PCA(3), LGBMClassifier(**LIGHT), blanks=False),
    ],
    ids=lambda classifier: type(getattr(classifier, "_final_estimator", classifier)).__name__,
)
def test_chances_are_the_librarys_with_blanks_and_categories(classifier, favourable, dataset):
    learner, model = wrapped(classifier, dataset, favourable)
    assert isinstance(model, Trees)
    unseen = np.random.default_rng(0).permuted(np.tile(dataset.values, (5, 1)), axis=0)
    theirs = learner.chances(classifier, unseen)
    assert np.isnan(unseen).any()
    assert theirs.std() > 0.05
    assert expit(model.margins(unseen)) == pytest.approx(theirs, abs=2e-6)


@pytest.mark.parametrize(
    "classifier",
    [
        encoded(LogisticRegression(), blanks=False),
        encoded(GradientBoostingClassifier(**FEW, loss="exponential"), blanks=False),
        LGBMClassifier(**LIGHT, linear_tree=True),
    ],
    ids=["no trees", "another link", "linear leaves"],
)
def test_what_cannot_be_read_exactly_stays_a_black_box(classifier, dataset):
    assert isinstance(wrapped(classifier, dataset)[1], BlackBox)
