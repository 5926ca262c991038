"""Models run in this process by transformers. Nothing outside this package imports torch."""

import os

# Otherwise transformers may fetch compiled kernels from the Hub and run them.
os.environ["USE_HUB_KERNELS"] = "NO"
