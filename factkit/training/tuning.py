"""`factkit tune`: fit a pipeline's decider to a user's labels, and say what that gained."""

from collections.abc import Sequence
from copy import deepcopy
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

from factkit.answers import answer_record
from factkit.config.overrides import Overrides
from factkit.config.pipeline import pipeline_part
from factkit.data import SUPPORTS, Example, Verdict
from factkit.errors import FactkitError
from factkit.files import read_records, typed_rows
from factkit.files.native import fold_keys
from factkit.files.rows import Rows
from factkit.index.sources import Sources
from factkit.inference.checker import Checker
from factkit.inference.resolving import Spec
from factkit.inference.run import Run, load
from factkit.inference.splits import source_of
from factkit.inference.verifier import Verifier
from factkit.interfaces.decider import Decider
from factkit.interfaces.reader import Reader
from factkit.progress import track
from factkit.training.deciding import fit_decider, remembering, with_decider
from factkit.training.output import choose_output, reserving
from factkit.training.run_writer import RunWriter

FOLDS = 5
FEWEST_LABELS = 10


def tune(
    run: str | Path | Run,
    file: str | Path | Any,
    output: str | Path,
    docs: Sources | None = None,
    *,
    within: str | None = None,
    reader: Spec | None = None,
    decider: Spec | None = None,
    precision: float | None = None,
    overrides: Overrides = (),
    overwrite: bool = False,
    device: str = "auto",
    **options: Any,
) -> Run:
    """Write the run `output`: the same model, with a decider that has learnt from the labelled `file`.

    `file` may also be a DataFrame, a list of records or a data set.

    Its `metrics["tuning"]` has the figures before and, cross-validated, after. If there is no gain, it keeps
    the decider that it had. `precision` is the share of SUPPORTS, or of supported answers, that should be
    right. `options` are those of `Verifier`.
    """
    folder = RunWriter(Path(output).expanduser())
    if folder.holds_work and not overwrite:
        raise FactkitError(f"{folder.path} holds a run; choose another folder with -o, or pass --overwrite")
    with reserving(folder.path):
        target, _ = choose_output(folder, {}, resume=False, overwrite=overwrite)
        source, left_out = source_of(file), options.pop("exclude", ())
        exclude = [left_out] if isinstance(left_out, str | Path) else list(left_out)
        exclude += [source] if isinstance(source, Path) else []
        # Labels that rest on unread text would teach the decider to guess.
        options = {"skip_unreadable": False, **options}
        verifier = Verifier(docs, model=run, exclude=exclude, device=device, overrides=overrides, **options)
        chosen, examples = verifier.labelled(source, reader or _reader_for(source), within)
        folds = _folds(examples, str(source))
        before = remembering(verifier.checker, examples)
        learner = _learner(before.pipeline.decider, decider)
        after = replace(with_decider(before, learner), min_support=0.0)
        verdicts = {"before": list(before.verdicts(track(examples, "Reading", len(examples))))}
        verdicts["after"] = _cross_validated(after, examples, folds)
        report: dict[str, Any] = {name: _figures(chosen, examples, found) for name, found in verdicts.items()}
        gain = _headline(report["after"]) - _headline(report["before"])
        kept = "after" if gain > 0 else "before"
        checker = after if gain > 0 else before
        if gain > 0:
            checker.pipeline.decider = deepcopy(learner)
            fit_decider(checker, examples)
        report |= {"count": len(_outcomes(examples, verdicts[kept])), "folds": FOLDS, "gain": gain}
        report["conclusion"] = _conclusion(gain, report)
        if precision is not None:
            checker.min_support, aim = _threshold(_outcomes(examples, verdicts[kept]), precision)
            report["conclusion"] += f" {aim}"
        report["min_support"] = checker.min_support
        _write(target, verifier, checker, {"tuning": report})
        folder.settle()
    return load(folder.path, device=device)


def _reader_for(source: Path | Rows) -> str | None:
    """No run says what the file is, so its first record does."""
    try:
        records = source if isinstance(source, Rows) else typed_rows(source) or read_records(source)
        first = next(iter(records), ("", {}))[1]
    except FactkitError:
        return None  # It may be in the format of the run's own reader, which says what is wrong if it is not.
    return "answers" if "answer" in answer_record(first) and "claim" not in fold_keys(first) else None


def _learner(own: Decider, named: Spec | None) -> Decider:
    if own.learns and not named:
        return own
    spec = named if isinstance(named, dict) else {"type": named or "learnt"}
    # It goes on reading what the decider that it extends has read.
    is_heir = not own.learns and issubclass(Decider.registry.get(spec.get("type", "")), type(own))
    learner = Decider.create((own.spec or {}) | spec if is_heir else spec)
    if not learner.learns:
        raise FactkitError(
            f"the decider '{(learner.spec or {}).get('type')}' has nothing to fit; try 'learnt'"
        )
    return learner


def _folds(examples: Sequence[Example], name: str) -> list[int]:
    """An answer's sentences stay together, and so do the claims about one file if there are enough files."""
    units = [example.answer.id if example.answer else example.id for example in examples]
    if len(set(units)) < FEWEST_LABELS:
        raise FactkitError(
            f"{name}: tuning needs {FEWEST_LABELS} labels or more, and about 100 to do much good"
        )
    if len({example.label for example in examples}) < 2:
        raise FactkitError(f"{name}: every label is {examples[0].label}, so there is nothing to tell apart")
    files = [str(example.documents or example.fields.get("file")) for example in examples]
    groups = files if len(set(files)) >= FOLDS and not examples[0].answer else units
    order = Random(0).sample(sorted(set(groups)), len(set(groups)))
    fold_of = {group: position % FOLDS for position, group in enumerate(order)}
    return [fold_of[group] for group in groups]


def _cross_validated(checker: Checker, examples: Sequence[Example], folds: list[int]) -> list[Verdict]:
    by_fold = []
    for held_out in track(range(FOLDS), "Fitting", FOLDS):
        trial = with_decider(checker, deepcopy(checker.pipeline.decider))
        fit_decider(trial, [item for item, fold in zip(examples, folds, strict=True) if fold != held_out])
        by_fold.append(
            trial.verdicts([item for item, fold in zip(examples, folds, strict=True) if fold == held_out])
        )
    return [next(by_fold[fold]) for fold in folds]


def _outcomes(examples: Sequence[Example], verdicts: Sequence[Verdict]) -> list[tuple[float, bool]]:
    """For each claim or answer: its support if it was called supported and else -1, and whether it is."""
    outcomes: dict[str, tuple[float, bool]] = {}
    for example, verdict in zip(examples, verdicts, strict=True):
        passes = verdict["label"] == SUPPORTS or example.is_skipped
        if answer := example.answer:
            passes = passes and outcomes.get(answer.id, (0,))[0] >= 0
            outcomes[answer.id] = verdict["answer_support"] if passes else -1, bool(answer.is_faithful)
        else:
            outcomes[example.id] = (
                verdict["probabilities"][SUPPORTS] if passes else -1,
                example.label == SUPPORTS,
            )
    return list(outcomes.values())


def _figures(reader: Reader, examples: Sequence[Example], verdicts: Sequence[Verdict]) -> dict[str, Any]:
    metrics = reader.metrics(examples, verdicts)
    if passed := [is_right for support, is_right in _outcomes(examples, verdicts) if support >= 0]:
        metrics.get("answers", metrics)["supports_precision"] = sum(passed) / len(passed)
    return metrics


def _headline(metrics: dict[str, Any]) -> float:
    return metrics.get("answers", metrics)["balanced_accuracy"]


def _conclusion(gain: float, report: dict[str, Any]) -> str:
    if gain <= 0:
        return "There is no gain in balanced accuracy, so the new run keeps the decider that it had."
    # The standard error of an accuracy near a half, which is where it is largest.
    is_clear = gain > 0.5 / report["count"] ** 0.5
    doubt = "" if is_clear else ", which so few labels cannot tell from luck"
    return f"Balanced accuracy rose by {gain:.3f}{doubt}.{_cost(report['before'], report['after'])}"


def _cost(*metrics: dict[str, Any]) -> str:
    """A gain in accuracy may be paid for with the worst kind of mistake."""
    before, after = (own.get("answers", own).get("supports_precision") for own in metrics)
    if before is None or after is None or round(after, 2) >= round(before, 2):
        return ""
    return f" But SUPPORTS is now right {after:.0%} of the time, down from {before:.0%}; see --precision."


def _threshold(outcomes: list[tuple[float, bool]], precision: float) -> tuple[float, str]:
    """The least support above which that share is right, and a sentence that says what it costs."""
    passed, true_count = [item for item in outcomes if item[0] >= 0], sum(item[1] for item in outcomes)
    for lowest in sorted({support for support, _ in passed}):
        above = [is_right for support, is_right in passed if support >= lowest]
        if sum(above) >= precision * len(above):
            return lowest, (
                f"With min_support {lowest:.3f}, {sum(above)} of {len(above)} called supported are, "
                f"of the {true_count} there are. "
                "The threshold was chosen on these labels, so expect a little less."
            )
    highest = max((support for support, _ in passed), default=0.0)
    return (
        highest,
        f"No threshold reaches a precision of {precision:g}; min_support is the strictest, {highest:.3f}.",
    )


def _write(folder: RunWriter, origin: Verifier, checker: Checker, metrics: dict[str, Any]) -> None:
    decider, model = checker.pipeline.decider, origin.stored.model
    config = pipeline_part(origin.plan.config) | {"model": origin.stored.config["model"]}
    config |= {"decider": decider.spec, "min_support": checker.min_support}
    # The decider was fitted to this model and to what it reads, so `--fast` must leave both alone.
    fast = (config.get("fast") or {}).items()
    config["fast"] = {
        path: value for path, value in fast if not path.startswith(("decider", "model", "labels"))
    } or None
    parts = [origin.retriever, model.encoder, model.topics, model.aggregator, decider, checker.splitter]
    folder.start(config, model.task, parts)
    folder.finish(model, [], metrics, decider)
