"""Find the moment that a sentence describes in long video.

The names in `__init__.pyi`, and the modules `encoders` and `methods`, are the whole public interface; other submodules
may change in any release. Each name is loaded when it is first used, so a program pays only for what it calls.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.3.0"
