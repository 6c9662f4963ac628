"""`factkit train`, from config to finished run."""

import hashlib
import logging
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from accelerate.utils import set_seed

from factkit.cache import sole_writer
from factkit.config.overrides import Overrides
from factkit.config.schema import Config, ConfigSource, read_config
from factkit.data import Example, Prediction, texts_of
from factkit.errors import FactkitError
from factkit.files import read_json
from factkit.model import Model, Prepared, rows_of
from factkit.prediction import BATCH_SIZE, predict_prepared
from factkit.progress import batched, track
from factkit.run import Run, load
from factkit.run_folder import RunFolder
from factkit.training.calibration import fit_temperature, with_temperature
from factkit.training.data import class_weights, load_splits
from factkit.training.loss import target_of
from factkit.training.trainer import Trainer, make_accelerator

log = logging.getLogger(__name__)
_PREPARED_AT_ONCE = 256


def train(
    config: ConfigSource,
    output: str | Path | None = None,
    *,
    overrides: Overrides = (),
    variables: Mapping[str, str] | None = None,
    resume: bool = False,
    overwrite: bool = False,
) -> Run:
    """Train, keep the best epoch, and write the run folder `output` (by default `runs/<config's name>`)."""
    parts, filled = read_config(config, overrides, variables)
    name = "run" if isinstance(config, Mapping) else Path(config).stem
    folder = RunFolder(Path(output or Path("runs", name)).expanduser())
    with sole_writer(folder.path):
        is_resuming = _is_resuming(folder, filled, resume, overwrite)
        if is_resuming and folder.is_finished:
            log.info("%s is already finished", folder.path)
        else:
            _train(parts, filled, folder, is_resuming)
    return load(folder.path, device=parts.trainer.device)


def _is_resuming(folder: RunFolder, config: dict[str, Any], resume: bool, overwrite: bool) -> bool:
    if resume and overwrite:
        raise FactkitError("choose one of --resume and --overwrite")
    if not folder.is_started:
        if folder.path.is_file() or any(path.suffix != ".partial" for path in folder.path.glob("*")):
            raise FactkitError(f"{folder.path} exists and is not a run; choose another folder with -o")
        return False
    if overwrite or not (folder.is_finished or folder.resume_state.exists()):
        return False
    if not resume:
        state = "a finished run;" if folder.is_finished else "an unfinished run; continue it with --resume,"
        raise FactkitError(f"{folder.path} holds {state} choose another folder with -o, or pass --overwrite")
    if changes := _differences(read_json(folder.config), config):
        raise FactkitError(f"cannot resume {folder.path}: its config differs at {', '.join(changes)}")
    return True


def _differences(old: Any, new: Any, path: str = "") -> list[str]:
    if isinstance(old, dict) and isinstance(new, dict):
        return [
            found for key in old | new for found in _differences(old.get(key), new.get(key), f"{path}.{key}")
        ]
    return [] if old == new else [path.removeprefix(".")]


def _train(config: Config, filled: dict[str, Any], folder: RunFolder, is_resuming: bool) -> None:
    accelerator = make_accelerator(config.trainer)
    splits = load_splits(config)
    model = _build_model(config, splits["train"].examples)
    prepared = {name: _prepare(model, split.examples, name) for name, split in splits.items()}
    weights = class_weights(config, splits["train"].examples)
    targets = [target_of(example, model, weights) for example in splits["train"].examples]
    model.knows_relevance.fill_(any(any(target.is_gold) for target in targets))
    items = list(zip(prepared["train"], targets, strict=True))
    trainer = Trainer(model, items, config.trainer, config.seed, accelerator)

    def predict(name: str) -> list[Prediction]:
        pairs = track(
            zip(splits[name].examples, prepared[name], strict=True), name.title(), len(prepared[name])
        )
        return [
            prediction
            for batch in batched(pairs, BATCH_SIZE)
            for prediction in predict_prepared(model, *zip(*batch, strict=True))
        ]

    def score(name: str, predictions: list[Prediction]) -> dict[str, Any]:
        return config.data.reader.metrics(splits[name].examples, predictions) | splits[name].provenance

    dev_by_epoch: dict[int, list[Prediction]] = {}

    def evaluate(epoch: int) -> dict[str, Any]:
        dev_by_epoch[epoch] = predict("dev")
        return score("dev", dev_by_epoch[epoch])

    if not is_resuming:
        data = config.data
        folder.start(
            filled, model.task, [data.reader, data.retriever, model.encoder, model.topics, model.aggregator]
        )
    data_key = _data_key(splits["train"].examples)
    progress = trainer.train(evaluate if "dev" in splits else None, folder.resume_state, data_key)
    metrics = {}
    if "dev" in splits:
        predictions = dev_by_epoch.get(progress.best_epoch) or predict("dev")
        model.temperature.fill_(temperature := fit_temperature(splits["dev"].examples, predictions))
        metrics["dev"] = score(
            "dev", [with_temperature(prediction, temperature) for prediction in predictions]
        )
    if "test" in splits:
        metrics["test"] = score("test", predict("test"))
    metrics["train"] = {"count": len(items), "kept_epoch": progress.best_epoch, **splits["train"].provenance}
    folder.finish(model.eval(), progress.history, metrics)
    log.info("Kept epoch %d in %s", progress.best_epoch, folder.path)


def _build_model(config: Config, examples: Sequence[Example]) -> Model:
    parts, task = config.model, config.data.reader.task
    rows = [
        row
        for example in examples
        for row in rows_of(example.query, task, parts.join_evidence, parts.max_evidence)
    ]
    set_seed(config.seed)
    parts.encoder.fit(rows)
    if parts.topics is not None:
        log.info("Fitting topics")
        parts.topics.fit(texts_of(rows), config.seed)
    model = Model(parts, task)
    if model.start_from_pretrained_head():
        log.info("Starting from the backbone's own classifier")
    trained_layers = config.trainer.trained_layers if config.trainer.pretrained_lr else 0
    if trained_layers is not None:
        model.encoder.freeze(trained_layers, config.trainer.cache_frozen)
    if not config.trainer.pretrained_lr:
        for parameter in model.encoder.pretrained_parameters():
            parameter.requires_grad_(False)
    return model


def _prepare(model: Model, examples: Sequence[Example], name: str) -> list[Prepared]:
    queries = track((example.query for example in examples), f"Preparing {name}", len(examples))
    return [item for batch in batched(queries, _PREPARED_AT_ONCE) for item in model.prepare(batch)]


def _data_key(examples: Sequence[Example]) -> str:
    key = hashlib.sha256()
    for example in examples:
        key.update(repr(example).encode())
    return key.hexdigest()
