"""Helpers for a Keras course on handwritten digits.

`__init__.pyi` lists the public names. Each is imported when it is first used, so `import mnistkit` loads no TensorFlow.
"""

import lazy_loader

__version__ = "0.3.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
