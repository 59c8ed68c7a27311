"""Makes the decoder of helper processes misbehave, by the photo's name. See tests/support/surveys.py."""

import ctypes
import os
import signal
import sys
import time
from pathlib import Path


def install(signals):
    from crackdist.imaging import decode

    real_decode = decode.decode_photo

    def first_time(name):
        marker = signals / f"seen-{name}"
        is_first = not marker.exists()
        marker.touch()
        return is_first

    def faulty_decode(data, name):
        is_first = first_time(Path(name).name)
        if "crash" in name:
            ctypes.string_at(0)
        if "hang" in name:
            time.sleep(600)
        if "always-killed" in name or ("killed-once" in name and is_first):
            os.kill(os.getpid(), signal.SIGKILL)
        if "parent-killed" in name and is_first:
            os.kill(os.getppid(), signal.SIGKILL)
            time.sleep(600)
        if "gate" in name:
            (signals / f"waiting-{os.getpid()}").touch()
            while not (signals / "open").exists():
                time.sleep(0.02)
        return real_decode(data, name)

    decode.decode_photo = faulty_decode


if "crackdist.survey.helper" in sys.orig_argv[-1]:
    install(Path(os.environ["FAULT_SIGNALS"]))
