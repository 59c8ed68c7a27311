import numpy as np

from crackdist.models.bundle import average
from crackdist.models.files import ModelFile
from crackdist.models.networks import preset_info


def test_stages_are_averaged_and_keep_their_types():
    info = preset_info("pointrend", "compact")
    stages = [
        ModelFile.pack("", {"weight": np.float32([value, 0]), "batches": np.array(value)}, info)
        for value in (2, 4)
    ]
    mean = average(stages).weights()
    assert (mean["weight"].tolist(), mean["batches"].tolist()) == ([3, 0], 3)
    assert (mean["weight"].dtype, mean["batches"].dtype) == (np.float32, np.int64)
