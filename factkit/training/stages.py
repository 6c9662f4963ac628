"""From a checked config to a finished run folder."""

import hashlib
import logging
import math
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

from accelerate import Accelerator

from factkit.config.schema import Config
from factkit.data import Example, Prediction
from factkit.errors import FactkitError
from factkit.inference.run_folder import RunFolder
from factkit.modeling.model import Model, Prepared
from factkit.modeling.prediction import predict_prepared, windows
from factkit.progress import track
from factkit.training.calibration import fit_temperature, with_temperature
from factkit.training.data import Split, class_weights, load_splits
from factkit.training.final_figures import through_the_pipeline
from factkit.training.loss import target_of
from factkit.training.output import choose_output, reserving
from factkit.training.preparation import prepare
from factkit.training.processes import make_accelerator, once, shared_out
from factkit.training.trackers import tracking
from factkit.training.trainer import DivergenceError, Trainer
from factkit.training.transfer import Transfer

log = logging.getLogger(__name__)


def train_into(
    folder: RunFolder,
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
            splits = load_splits(config)
            model, prepared = prepare(config, splits, accelerator.device, transfer)
        if transfer:
            splits["train"].provenance["started_from"] = transfer.report()
            del transfer  # It holds the earlier model.
        if action == "start":
            data = config.data
            parts = [
                *(data.reader, data.retriever, model.encoder, model.topics, model.aggregator),
                *(config.decider, data.context_retriever, *data.parsers),
            ]
            once(accelerator, lambda: output.start(filled, model.task, parts))
        if not output.is_started:
            raise FactkitError(f"every machine must see {folder.path}; put it on a shared file system")
        stack.enter_context(tracking(accelerator, config.trainer, filled, folder.path, sweep or folder.path))
        kept_epoch = _train(config, model, splits, prepared, output, accelerator)
        once(accelerator, folder.settle)
        log.info("Kept epoch %d in %s", kept_epoch, folder.path)


def _train(
    config: Config,
    model: Model,
    splits: dict[str, Split],
    prepared: dict[str, list[Prepared]],
    folder: RunFolder,
    accelerator: Accelerator,
) -> int:
    """Returns the epoch that was kept."""
    weights = class_weights(config, splits["train"].examples)
    targets = [target_of(example, model, weights) for example in splits["train"].examples]
    has_gold = any(any(target.is_gold) for target in targets)
    model.knows_relevance.fill_(has_gold and config.model.evidence_weight > 0)
    items = list(zip(prepared["train"], targets, strict=True))
    trainer = Trainer(model, items, config.trainer, config.seed, accelerator)

    def predict(name: str) -> list[Prediction]:
        pairs = list(zip(splits[name].examples, prepared[name], strict=True))
        return shared_out(accelerator, pairs, lambda share: _predict(model, share, name))

    def score(name: str, predictions: list[Prediction]) -> dict[str, Any]:
        return config.data.reader.metrics(splits[name].examples, predictions) | splits[name].provenance

    dev_by_step: dict[int, list[Prediction]] = {}

    def evaluate() -> dict[str, Any]:
        for other in dev_by_step.keys() - {trainer.progress.best_step}:
            del dev_by_step[other]
        dev_by_step[trainer.steps_done] = found = predict("dev")
        if any(math.isnan(sum(item["probabilities"].values())) for item in found):
            raise DivergenceError("the dev predictions are nan")
        return score("dev", found)

    data_key = _data_key(splits["train"].examples)
    progress = trainer.train(evaluate if "dev" in splits else None, folder.resume_state, data_key)
    predictions = {}
    if "dev" in splits:
        # A callback may have changed the weights at the end.
        raw = (not config.trainer.callbacks and dev_by_step.get(progress.best_step)) or predict("dev")
        model.temperature.fill_(temperature := fit_temperature(splits["dev"].examples, raw))
        predictions["dev"] = [with_temperature(prediction, temperature) for prediction in raw]
    if "test" in splits:
        predictions["test"] = predict("test")
    predictions = through_the_pipeline(config, model, splits, predictions)
    metrics = {name: score(name, found) for name, found in predictions.items()}
    metrics["train"] = {"count": len(items), "kept_epoch": progress.best_epoch, **splits["train"].provenance}
    if reason := progress.divergence or progress.stop_reason:
        metrics["train"]["stopped_because"] = reason
    if config.trainer.eval_steps:
        metrics["train"]["kept_step"] = progress.best_step
    if accelerator.mixed_precision != "no":  # It may be the launcher's, which the config does not show.
        metrics["train"]["precision"] = accelerator.mixed_precision

    def finish() -> None:
        for name, found in predictions.items():
            folder.write_outcomes(name, splits[name].examples, found)
        folder.finish(model.eval(), progress.history, metrics, config.decider)

    once(accelerator, finish)
    return progress.best_epoch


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
    return key.hexdigest()
