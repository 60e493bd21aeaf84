"""Find the moment that a sentence describes in long video.

The names in `__init__.pyi` are the whole public interface; submodules may change in any release. Each is loaded when
it is first used, so a program pays only for what it calls.
"""

import lazy_loader

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
__version__ = "0.2.0"
