"""Libraries that are not installed everywhere."""

from importlib.util import find_spec

from factkit import FactkitError


def require_gensim(purpose: str) -> None:
    if find_spec("gensim") is None:
        raise FactkitError(
            f"{purpose} needs gensim, which has no wheel for Python 3.14 or later; "
            "use Python 3.13, or try: pip install gensim"
        )
