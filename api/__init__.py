"""gayau for notebooks and scripts: one function a command.

The names are listed in `__init__.pyi` and imported on first use, so a backtest never waits for torch.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
