"""The child process that computes one hidden contrast.

It reads one pickled request from the server that started it and answers with pickled messages:
fractions done, then a Contrast or an InputError. It ends when the server closes the pipe or dies.
"""

import os
import pickle
import sys
import threading

from flodr_core.errors import InputError


def main() -> None:
    if hasattr(os, "nice"):
        os.nice(19)
    answers, sys.stdout = sys.stdout.buffer, sys.stderr

    def answer(message: object) -> None:
        pickle.dump(message, answers)
        answers.flush()

    try:
        settings, arrays, labels = pickle.load(sys.stdin.buffer)
    except (EOFError, pickle.UnpicklingError):  # the server went while it was asking
        return
    threading.Thread(target=_leave_with_the_server, daemon=True).start()

    from flodr_core.estimator import FloDR

    model = FloDR.from_arrays(settings, arrays, device="cpu")
    model.verbose = False
    try:
        answer(model.contrast(labels, progress=lambda fraction: answer(float(fraction))))
    except InputError as error:
        answer(error)


def _leave_with_the_server() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


if __name__ == "__main__":
    main()
