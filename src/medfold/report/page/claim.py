"""The items of the CLAIM checklist (2024 update) that a study's records can answer."""

from medfold.report.table import Table

_ITEMS = {
    "data": ("7", "Where the data came from"),
    "preprocessing": ("9", "How images were prepared"),
    "split": ("19", "How the parts were formed"),
    "separation": ("20", "What the parts never share"),
    "model": ("22, 24", "The model and its first weights"),
    "software": ("23", "The software"),
    "training": ("25", "How it was trained"),
    "selection": ("26", "How the final model was chosen"),
    "metrics": ("28", "How it was scored"),
    "statistics": ("29", "Uncertainty and tests"),
}


def claim_table(methods: dict[str, str]) -> Table:
    rows = [[*item, methods[topic]] for topic, item in _ITEMS.items() if topic in methods]
    rows += [
        ["33", "Testing on outside data", methods.get("external", "None: all testing was internal.")],
        ["35, 36", "Who was included", "See the cohort table, and the audit for images left out."],
        ["37, 38", "Performance and its precision", "See the tables of results and the curves."],
        ["39", "Analysis of errors", "See the confusion matrix. errors.csv lists the most confident errors."],
    ]
    remark = (
        "The other items are yours to answer, such as the aim, eligibility, image acquisition, the reference "
        "standard, sample size, limitations and funding."
    )
    return Table("claim", "CLAIM checklist, 2024 update", ["Item", "Topic", "This study"], rows, [remark])
