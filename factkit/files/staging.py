"""Tables in memory as files in the cache, so that a config can name them and a run can be resumed."""

import hashlib
import json
import re
from pathlib import Path
from tempfile import NamedTemporaryFile

from factkit.files.cache import cache_entry, cache_folder
from factkit.files.rows import Rows
from factkit.files.text import STAGED_SUFFIX, writing


def staged(rows: Rows) -> Path:
    """The rows as JSON Lines. The same rows get the same path."""
    checksum, folder = hashlib.sha256(), cache_folder("tables")
    with writing(folder), NamedTemporaryFile(dir=folder, suffix=".partial", delete=False) as file:
        try:
            for _, record in rows:
                checksum.update(line := json.dumps(record).encode() + b"\n")
                file.write(line)
            file.close()
            (entry := cache_entry("tables", checksum.hexdigest()[:32])).mkdir(exist_ok=True)
            return Path(file.name).replace(entry / (re.sub(r"[^\w.@-]+", "-", rows.name) + STAGED_SUFFIX))
        finally:
            file.close()
            Path(file.name).unlink(missing_ok=True)
