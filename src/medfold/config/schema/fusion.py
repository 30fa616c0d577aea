"""Feature fusion: which features are joined, how they are selected, and what classifies them."""

from typing import Annotated, Literal

import msgspec

from medfold.config.schema.base import Positive, Section

Block = Literal["radiomics", "embeddings", "table"]
Limit = Annotated[float, msgspec.Meta(gt=0, le=1)]


class Fusion(Section, frozen=True):
    blocks: tuple[Block, ...] = ()
    """The kinds of feature that each modality gives; `table` is ready-made ones. `model=` sets it."""
    clinical: tuple[str, ...] = ()
    """Columns of the label table to use as features: beside the blocks, or alone with `model=clinical`."""
    modalities: tuple[str, ...] = ()
    """The modalities to take features from; by default all."""
    network: Literal["frozen", "trained", "cross_fitted"] = "frozen"
    """Whether the backbone that gives embeddings is first trained in the fold, once or on inner folds."""
    icc: Limit | None = 0.75
    """The least agreement of a radiomics feature between two outlines; null skips the step."""
    p_value: Limit | None = 0.05
    """Keeps the features whose Mann-Whitney p is below this; null skips the step."""
    correlation: Limit | None = 0.9
    """Of two features with at least this Spearman correlation, keeps the better; null skips the step."""
    lasso: bool = True
    """Keeps the features that a cross-validated LASSO logistic regression uses."""
    classifier: Literal["svm", "logistic", "forest"] = "svm"
    """An SVM with an RBF kernel, a ridge logistic regression, or a random forest. Each is calibrated."""
    c: Positive = 1.0
    """The inverse strength of the penalty of the SVM or the logistic regression."""

    @property
    def enabled(self) -> bool:
        """Without any features, the model is a network."""
        return bool(self.blocks or self.clinical)
