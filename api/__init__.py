"""gayau for notebooks and scripts: one function a command.

The names are listed in `__init__.pyi` and imported on first use, so a backtest never waits for torch.
The modules are split by what they import. Each also exports the types that its reports are written with.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
