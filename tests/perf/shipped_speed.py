"""`make time-shipped`: time every shipped model again, so that all figures are from one idle machine."""

import argparse
import json
from collections import defaultdict
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import evaluation
from evaluation.formats.record import HEADER_FILE, header_file, read_header
from tests.support.site import FIXTURES


def measure(name, revision):
    model = evaluation.load_model(name, revision=revision, device="cpu", efficiency=True)
    return model.setup.efficiency.model_dump(mode="json")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("boards", nargs="*", default=["*"], metavar="BOARD", help="a folder of fixtures (default: all)")
    files = defaultdict(list)
    for board in parser.parse_args().boards:
        for file in sorted(Path(FIXTURES).glob(f"{board}/*/{HEADER_FILE}")):
            if (model := read_header(file.parent).model).source == "hub":
                files[model.name, model.revision].append(file)
    # Each model gets a new process, so that the peak of memory is its own.
    with ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as pool:
        for (name, revision), headers in files.items():
            efficiency = pool.submit(measure, name, revision).result()
            print(name, efficiency, flush=True)
            for file in headers:
                file.write_bytes(header_file(json.loads(file.read_bytes()) | {"efficiency": efficiency}))


if __name__ == "__main__":
    main()
