"""Make a model the bundled one: `python -m crackdist.models.bundle MODEL`."""

import argparse

from crackdist.models.files import BUNDLED_DIR, MODEL_FILE_NAME, read_model
from crackdist.models.graphs import with_graphs

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    (BUNDLED_DIR / MODEL_FILE_NAME).write_bytes(with_graphs(read_model(parser.parse_args().model)).data)
