"""What a run ran on."""

import platform
from importlib import metadata
from pathlib import Path

import psutil

from evaluation.formats.schema import Hardware


def describe_hardware(accelerator: str | None = None) -> Hardware:
    return Hardware(
        platform=f"{platform.system()} {platform.machine()}",
        cpu=_cpu_name(),
        cores=psutil.cpu_count() or 1,
        memory_bytes=psutil.virtual_memory().total,
        accelerator=accelerator,
    )


def library_versions(*libraries: str) -> dict[str, str]:
    return {"python": platform.python_version()} | {
        name: metadata.version(name) for name in ("sextant", "numpy", *libraries)
    }


def _cpu_name() -> str:
    info = Path("/proc/cpuinfo")
    for line in info.read_text().splitlines() if info.exists() else ():
        if line.startswith("model name"):
            return line.partition(":")[2].strip()
    return platform.processor() or platform.machine()
