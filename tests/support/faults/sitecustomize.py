"""Makes the decoder of isolated processes misbehave, by the photo's name. See tests/support/surveys.py."""

import contextlib
import ctypes
import os
import signal
import sys
import time
from pathlib import Path


def install(signals):
    from crackdist.imaging import decode
    from crackdist.scale import sources as scale

    real_decode, real_read_scale_facts = decode.decode_photo, scale.read_scale_facts
    decoded = []

    def first_time(name):
        marker = signals / f"seen-{name}"
        is_first = not marker.exists()
        marker.touch()
        return is_first

    def faulty_decode(data, name, sidecars):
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
        decoded.append(name)
        return real_decode(data, name, sidecars)

    def gated_read_scale_facts(*arguments):
        # After decoding, where a long wait would count as a hang.
        if "gate" in decoded[-1]:
            (signals / f"waiting-{os.getpid()}").touch()
            while not (signals / "open").exists():
                with contextlib.suppress(FileNotFoundError):
                    (signals / "pass-one").unlink()
                    break
                time.sleep(0.02)
        return real_read_scale_facts(*arguments)

    decode.decode_photo, scale.read_scale_facts = faulty_decode, gated_read_scale_facts
    with contextlib.suppress(FileNotFoundError):
        (signals / "break-a-worker").unlink()
        break_model()


def break_model():
    from crackdist.errors import InputError
    from crackdist.segment import loading

    def refuse(*arguments):
        raise InputError("This machine is shutting down.")

    loading.open_segmenter = refuse


if "crackdist.execution.isolation" in sys.orig_argv[-1]:
    install(Path(os.environ["FAULT_SIGNALS"]))
