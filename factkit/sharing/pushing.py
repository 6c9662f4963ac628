"""`factkit push`: a run and its model card, to the Hugging Face hub."""

import json
import logging
from pathlib import Path, PureWindowsPath
from typing import Any

from factkit.errors import FactkitError
from factkit.files import read_json
from factkit.files.disk import checksums
from factkit.files.hub import DATA_SET_PREFIX, first_line
from factkit.inference.run import Run, load
from factkit.inference.run_folder import RunFolder
from factkit.sharing.card import model_card

log = logging.getLogger(__name__)


def push(
    run: str | Path | Run,
    name: str,
    *,
    public: bool = False,
    card: str | Path | None = None,
    dry_run: bool = False,
) -> dict[str, Any]:
    """Upload a run as `name`, for `factkit.load`. Gives its `name`, `revision`, `files` and `card`.

    A new repository is private unless `public`. `card` is a file to use in place of the generated card.
    With `dry_run` nothing is sent.
    """
    from huggingface_hub.utils import validate_repo_id

    try:
        validate_repo_id(name)
    except ValueError as error:
        raise FactkitError(f"cannot push to '{name}': {error}") from error
    if "/" not in name:
        raise FactkitError(f"name the repository with its owner, as in your-name/{name}")
    opened = run if isinstance(run, Run) else load(run, device="cpu")
    if opened.path is None:
        raise FactkitError("only a run can be pushed; `factkit train` or `factkit tune` makes one")
    usage = f'import factkit\n\nrun = factkit.load("{name}")\nrun.predict({json.dumps(_example(opened))})'
    text = Path(card).read_text(encoding="utf-8") if card else model_card(opened, name, "factkit", usage)
    files = _files(RunFolder(opened.path)) | {"README.md": text.encode()}
    revision = None if dry_run else _upload(name, files, public)
    return {"name": name, "revision": revision, "files": sorted(files), "card": text}


def _example(run: Run) -> dict[str, Any]:
    choices = {"choices": ["..."] * len(run.model.task.labels)} if run.model.task.multiple_choice else {}
    return {"claim": "Venus has two moons.", "evidence": ["Venus has no moons."], **choices}


def _files(folder: RunFolder) -> dict[str, Path | bytes]:
    """Never the stored predictions, which quote the data, nor what the user keeps beside the run."""
    manifest, metrics = read_json(folder.manifest), read_json(folder.metrics)
    parts = (folder.weights, folder.encoder, folder.topics, folder.decider)
    manifest["checksums"] = manifest.get("checksums") or checksums(
        folder.path, *(part.name for part in parts)
    )
    documents = {
        folder.manifest: manifest,
        folder.config: _shareable(folder.read_config()),
        folder.history: _without_folders(read_json(folder.history)),
        folder.metrics: _without_folders(metrics),
    }
    files: dict[str, Path | bytes] = {name: folder.path / name for name in manifest["checksums"]}
    if outside := [name for name in files if ".." in Path(name).parts or Path(name).is_absolute()]:
        raise FactkitError(f"the run {folder.path} is damaged: run.json lists {outside[0]}")
    return files | {file.name: json.dumps(value, indent=2).encode() for file, value in documents.items()}


def _shareable(config: dict[str, Any]) -> dict[str, Any]:
    """Without this machine's data paths, which mean nothing on another, and the trackers' keys."""
    data = dict(config["data"])
    for key in ("train", "dev", "test", "corpus"):
        if isinstance(path := data.get(key), str) and not path.startswith(DATA_SET_PREFIX):
            advice = "; name one with --corpus" if key == "corpus" else ""
            data[key] = {"how_to_get": f"{PureWindowsPath(path).name} was not shared with this run{advice}"}
    shared = config | {"data": data} | _without_folders({"start_from": config.get("start_from")})
    if "trainer" in config:
        shared["trainer"] = config["trainer"] | {"trackers": [], "tracker_options": None}
    return shared


def _without_folders(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _without_folders(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_without_folders, value))
    return PureWindowsPath(value).name if isinstance(value, str) and PureWindowsPath(value).root else value


def _upload(name: str, files: dict[str, Path | bytes], public: bool) -> str:
    """In one commit, so that nobody sees half a run."""
    from huggingface_hub import CommitOperationAdd, HfApi, constants

    api = HfApi(library_name="factkit")
    log.info("Uploading %d files to %s/%s", len(files), constants.ENDPOINT, name)
    try:
        api.create_repo(name, private=not public, exist_ok=True)
        additions = [CommitOperationAdd(path, content) for path, content in files.items()]
        return api.create_commit(name, additions, commit_message="Upload a factkit run").oid
    except Exception as error:  # The client's HTTP library differs between its versions.
        is_refused = getattr(getattr(error, "response", None), "status_code", None) in (401, 403)
        advice = "; run `hf auth login`, or set HF_TOKEN, with a token that may write there" * is_refused
        raise FactkitError(
            f"cannot push to {constants.ENDPOINT}/{name}: {first_line(error)}{advice}"
        ) from error
