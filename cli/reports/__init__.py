"""What each command prints: a `Report`, which the terminal and the page both draw, or its JSON.

The names are listed in `__init__.pyi` and imported on first use, so that help is instant.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
