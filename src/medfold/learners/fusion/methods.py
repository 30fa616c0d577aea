"""A feature-fusion model in words."""

from medfold.config.schema.fusion import Fusion
from medfold.wording import listed

_BLOCKS = {
    "radiomics": "radiomics features",
    "embeddings": "a network's embeddings",
    "table": "supplied features",
}
_CLASSIFIERS = {
    "svm": "An SVM with an RBF kernel",
    "logistic": "A ridge logistic regression",
    "forest": "A random forest",
}
_NETWORKS = {
    "frozen": "The network that gave the embeddings was not trained.",
    "trained": "The network that gave the embeddings was trained in each fold.",
    "cross_fitted": "The embeddings of training images came from networks trained on other inner folds.",
}


def features(fusion: Fusion) -> str:
    sources = [_BLOCKS[block] for block in fusion.blocks]
    if fusion.clinical:
        sources.append(f"clinical columns ({', '.join(fusion.clinical)})")
    cases = (
        "the validation part" if fusion.network == "trained" else "inner folds that repeated the selection"
    )
    text = (
        f"{_CLASSIFIERS[fusion.classifier]} classified {listed(sources)}, "
        f"and was calibrated by Platt scaling on {cases}."
    )
    return f"{text} {_NETWORKS[fusion.network]}" if "embeddings" in fusion.blocks else text


def feature_selection(fusion: Fusion) -> str:
    steps = {
        f"agreement between two outlines (ICC of at least {fusion.icc})": "radiomics" in fusion.blocks
        and fusion.icc,
        f"a Mann-Whitney test (p below {fusion.p_value})": fusion.p_value,
        f"redundancy (Spearman correlation below {fusion.correlation})": fusion.correlation,
        "the LASSO": fusion.lasso,
    }
    used = [step for step, on in steps.items() if on]
    return (
        f"Features were selected inside each fold, by {listed(used)}." if used else "All features were used."
    )
