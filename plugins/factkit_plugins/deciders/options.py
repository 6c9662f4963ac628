"""What the deciders' options and checks share."""

from typing import Annotated

from pydantic import Field

from factkit import VERDICTS, FactkitError, Judge

Probability = Annotated[float, Field(ge=0, le=1)]


def require_verdicts(decider: str, judge: Judge) -> None:
    if set(judge.task.labels) != set(VERDICTS):
        raise FactkitError(
            f"the decider '{decider}' gives the three verdicts, "
            f"but the labels are {', '.join(judge.task.labels)}"
        )
