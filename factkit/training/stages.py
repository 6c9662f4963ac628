"""From a checked config to a finished run folder."""

import hashlib
import logging
import math
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from pathlib import Path
from typing import Any

from accelerate import Accelerator

from factkit.config.sections import Config
from factkit.data import Example, Prediction
from factkit.errors import FactkitError
from factkit.modeling.model import Model, Prepared
from factkit.modeling.prediction import predict_prepared, prediction_of, windows
from factkit.progress import track
from factkit.training.calibration import fit_temperature, with_temperature
from factkit.training.data import Split, class_weights, load_splits
from factkit.training.final_figures import through_the_pipeline
from factkit.training.loss import Item, target_of
from factkit.training.output import Action, choose_output, data_checksums, reserving
from factkit.training.overlong import in_windows, judge_of, overlong
from factkit.training.preparation import prepare, with_inputs
from factkit.training.processes import make_accelerator, once, shared_out
from factkit.training.resuming import Fitted
from factkit.training.run_writer import RunWriter
from factkit.training.scoring import figures_of, outcomes_of
from factkit.training.teacher import Soft, soft_targets
from factkit.training.trackers import tracking
from factkit.training.trainer import DivergenceError, Trainer
from factkit.training.transfer import Transfer

log = logging.getLogger(__name__)


def train_into(
    folder: RunWriter,
    config: Config,
    filled: dict[str, Any],
    resume: bool,
    overwrite: bool,
    sweep: Path | None = None,
) -> None:
    accelerator = make_accelerator(config.trainer)
    with ExitStack() as stack:
        once(accelerator, lambda: stack.enter_context(reserving(folder.path)))
        output, action = once(accelerator, lambda: choose_output(folder, filled, resume, overwrite))
        if action == "resume" and output.is_finished:
            log.info("%s is already finished", folder.path)
            return
        with accelerator.local_main_process_first():  # The others then find it all in the cache.
            transfer = Transfer.of(config)
            splits = with_inputs(load_splits(config), config.data.reader.task)
            soft = soft_targets(config, splits["train"].examples)
        model, prepared = _begin(config, filled, splits, transfer, output, action, accelerator)
        if transfer:
            splits["train"].provenance["started_from"] = transfer.report()
            del transfer  # It holds the earlier model.
        stack.enter_context(tracking(accelerator, config.trainer, filled, folder.path, sweep or folder.path))
        kept_epoch = _train(config, model, splits, prepared, soft, output, accelerator)
        once(accelerator, folder.settle)
        log.info("Kept epoch %d in %s", kept_epoch, folder.path)


def _begin(
    config: Config,
    filled: dict[str, Any],
    splits: dict[str, Split],
    transfer: Transfer | None,
    output: RunWriter,
    action: Action,
    accelerator: Accelerator,
) -> tuple[Model, dict[str, list[Prepared]]]:
    """A run is fitted once, by its first process. The other processes, and a resumed run, load the result."""
    built = []

    def in_first_process() -> None:
        fitted = Fitted.read(output.fitted) if action == "resume" else None
        built.append(prepare(config, splits, accelerator.device, transfer, fitted))
        if action == "start":
            model = built[0][0]
            output.start(filled, model.task, [config], data_checksums(config.data))
            Fitted.write(output.fitted, model)

    once(accelerator, in_first_process)
    if not output.is_started:
        raise FactkitError(f"every machine must see {output.path}; put it on a shared file system")
    return (
        built[0]
        if built
        else prepare(config, splits, accelerator.device, transfer, Fitted.read(output.fitted))
    )


def _train(
    config: Config,
    model: Model,
    splits: dict[str, Split],
    prepared: dict[str, list[Prepared]],
    soft: list[Soft],
    folder: RunWriter,
    accelerator: Accelerator,
) -> int:
    """Returns the epoch that was kept."""
    items = _items(config, model, splits["train"], prepared["train"], soft)
    has_gold = any(any(target.is_gold) for _, target in items)
    model.knows_relevance.fill_(has_gold and config.model.evidence_weight > 0)
    shares = [(len(own.examples), source.config.weight) for source, own in splits["train"].parts]
    trainer = Trainer(model, items, config.trainer, config.seed, accelerator, shares)
    too_long = {name: overlong(model, splits[name].examples) for name in splits.keys() - {"train"}}

    def predict(name: str) -> list[Prediction]:
        examples = splits[name].examples
        pairs = list(zip(examples, prepared[name], strict=True))
        found = shared_out(accelerator, pairs, lambda share: _predict(model, share, name))
        readings = judge_of(model).read([examples[at].query for at in too_long[name]])
        for at, reading in zip(too_long[name], readings, strict=True):
            found[at] = prediction_of(examples[at], reading)
        return found

    dev_by_step: dict[int, list[Prediction]] = {}

    def evaluate() -> dict[str, Any]:
        for other in dev_by_step.keys() - {trainer.progress.best_step}:
            del dev_by_step[other]
        dev_by_step[trainer.steps_done] = found = predict("dev")
        if any(math.isnan(sum(item["probabilities"].values())) for item in found):
            raise DivergenceError("the dev predictions are nan")
        return figures_of(config, splits["dev"], found)

    data_key = _data_key(splits["train"].examples)
    progress = trainer.train(evaluate if "dev" in splits else None, folder.resume_state, data_key)
    predictions = {}
    if "dev" in splits:
        # A callback may have changed the weights at the end.
        raw = (not config.trainer.callbacks and dev_by_step.get(progress.best_step)) or predict("dev")
        truths = [
            source.labels.meaning(str(example.label))
            for source, own in splits["dev"].parts
            for example in own.examples
        ]
        temperature = fit_temperature(truths, raw)
        model.temperature.fill_(temperature)
        predictions["dev"] = [with_temperature(prediction, temperature) for prediction in raw]
    if "test" in splits:
        predictions["test"] = predict("test")
    predictions = through_the_pipeline(config, model, splits, predictions)
    metrics = {name: figures_of(config, splits[name], found) for name, found in predictions.items()}
    metrics["train"] = {"count": len(items), "kept_epoch": progress.best_epoch, **splits["train"].provenance}
    if config.data.sets:
        metrics["train"]["sets"] = {
            source.name: {"count": len(own.examples), **own.provenance}
            for source, own in splits["train"].parts
        }
    if reason := progress.divergence or progress.stop_reason:
        metrics["train"]["stopped_because"] = reason
    if config.trainer.eval_steps:
        metrics["train"]["kept_step"] = progress.best_step
    if trainer.precision != "fp32":  # The config does not show what `auto` or the launcher chose.
        metrics["train"]["precision"] = trainer.precision

    def finish() -> None:
        for name, found in predictions.items():
            folder.write_outcomes(name, outcomes_of(config, splits[name], found))
        folder.finish(model.eval(), progress.history, metrics, config.decider)

    once(accelerator, finish)
    return progress.best_epoch


def _items(
    config: Config, model: Model, split: Split, prepared: list[Prepared], soft: list[Soft]
) -> list[Item]:
    weights = class_weights(config, split.examples)
    targets = [
        target_of(example, model, weights, source.labels)
        for source, own in split.parts
        for example in own.examples
    ]
    items: list[Item] = [
        (read, replace(target, soft=taught))
        for read, target, taught in zip(prepared, targets, soft, strict=True)
    ]
    for at, pieces in in_windows(model, split.examples).items():
        target = items[at][1]
        # A claim's offsets do not hold for its parts.
        items[at] = pieces, replace(target, spans=None) if len(pieces.parts) > 1 else target
    return items


def _predict(model: Model, pairs: Sequence[tuple[Example, Prepared]], name: str) -> list[Prediction]:
    return [
        prediction
        for window in windows(track(pairs, name.title(), len(pairs)), lambda pair: pair[0])
        for prediction in predict_prepared(
            model, [pair[0] for pair in window], [pair[1] for pair in window], explain=True
        )
    ]


def _data_key(examples: Sequence[Example]) -> str:
    key = hashlib.sha256()
    for example in examples:
        key.update(repr(example).encode())
        if example.question or example.spans:
            key.update(repr((example.question, example.spans)).encode())
        if example.inputs:
            key.update(repr(example.inputs).encode())
    return key.hexdigest()
