"""Models run in this process by transformers. Nothing outside this package imports torch."""

import os

# Otherwise transformers may fetch compiled kernels from the Hub and run them.
os.environ["USE_HUB_KERNELS"] = "NO"
# torch reads this as it is imported. Otherwise it sends some products on a GPU to Triton, which needs a C compiler.
os.environ.setdefault("TORCH_DISABLE_NATIVE_JIT", "1")
# oneDNN and torch each keep the compiled code for 1,024 shapes of product, and a tree's passes rarely repeat one.
for _cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
    os.environ.setdefault(_cache, "48")
