"""Every state of a sliding-tile puzzle, with its optimal distance.

The names in `__init__.pyi` are the whole public API. Each loads on first use, so that a command
pays only for the packages that it needs.
"""

import lazy_loader

from slidedb.version import VERSION

__version__ = VERSION
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
