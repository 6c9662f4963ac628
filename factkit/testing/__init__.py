"""One check for each kind of component. Each raises an AssertionError that says what is wrong.

A check takes a name, a config object such as `{"type": "lda", "num_topics": 4}`, or a new instance.
The checks load on first use, so that only those of encoders and aggregators import torch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
