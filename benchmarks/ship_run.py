"""Put a slim run among those that ship, without its predictions or the paths of its data.

python benchmarks/ship_run.py RUN NAME
"""

import shutil
import sys
from pathlib import Path

from factkit.config.jsonnet import SHIPPED
from factkit.inference.run_folder import RunFolder
from factkit.sharing.pushing import shared_files

run, name = sys.argv[1:]
files, target = shared_files(RunFolder(Path(run))), SHIPPED / "runs" / name
shutil.rmtree(target, ignore_errors=True)
target.mkdir(parents=True)
for file, content in files.items():
    (target / file).write_bytes(content if isinstance(content, bytes) else content.read_bytes())
