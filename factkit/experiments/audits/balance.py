"""How the labels are spread, within each split and between them."""

from collections import Counter
from collections.abc import Mapping

from scipy.stats import fisher_exact

from factkit.data import Example, Task
from factkit.experiments.audits.judging import SIGNIFICANCE, Section, at_least

_MIN_GAP = 0.1


def check_balance(files: Mapping[str, list[Example]], task: Task) -> Section:
    counts = {name: Counter(example.label for example in examples) for name, examples in files.items()}
    section = Section(
        {name: {label: found[label] for label in task.labels} for name, found in counts.items()}
    )
    # A two-label file read with three verdicts is even at a half each, but every choice should win at times.
    used = [label for label in task.labels if task.multiple_choice or any(c[label] for c in counts.values())]
    even = 1 / max(len(used), 2)

    train = counts.pop("train")
    commonest, most = train.most_common(1)[0]
    share = most / train.total()
    if at_least(most, train.total(), even) * len(used) < SIGNIFICANCE and share - even >= _MIN_GAP:
        section.findings.append(
            f"{share:.0%} of train has the label {commonest}, where an even share is {even:.0%}: "
            "accuracy will flatter a model."
        )
    for name, other in counts.items():
        if unseen := [label for label in used if other[label] and not train[label]]:
            section.findings.append(f"Train never has the label {' or '.join(unseen)}, but {name} does.")
            continue
        gaps = {label: abs(other[label] / other.total() - train[label] / train.total()) for label in used}
        label = max(gaps, key=gaps.__getitem__)
        table = [[split[label], split.total() - split[label]] for split in (train, other)]
        if fisher_exact(table).pvalue * len(used) < SIGNIFICANCE and gaps[label] >= _MIN_GAP:
            section.findings.append(
                f"The label {label} has {train[label] / train.total():.0%} of train, "
                f"but {other[label] / other.total():.0%} of {name}."
            )
    return section
