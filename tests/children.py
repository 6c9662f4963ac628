"""The command line in a real process, forked from a server that has done the slow imports."""

import multiprocessing
import os
import resource
import signal
import sys
from functools import partial
from pkgutil import resolve_name

from factkit.cli import main

CONTEXT = multiprocessing.get_context("forkserver")
PRELOADED = """
    pytest factkit.cli factkit.training.stages factkit_plugins.readers.jsonl gensim.models torch._dynamo
    sklearn.metrics transformers.models.bert.modeling_bert transformers.models.bert.tokenization_bert
    transformers.models.auto.modeling_auto transformers.models.auto.tokenization_auto
""".split()  # noqa: SIM905
_PATIENCE = 120


class Child:
    """`faults` are functions below, with their arguments. Given a stop, this returns once it is reached."""

    def __init__(self, arguments, *faults, **environment):
        self._line, theirs = CONTEXT.Pipe()
        self._errors, errors = CONTEXT.Pipe(duplex=False)
        environment = {"FACTKIT_CACHE": os.environ["FACTKIT_CACHE"]} | environment
        job = (list(map(str, arguments)), faults, environment, theirs, errors)
        self.process = CONTEXT.Process(target=_run, args=job)
        self.process.start()
        theirs.close()
        errors.close()
        if any(fault[0] in (stop_at_call, stop_at_file) for fault in faults):
            self.await_stop()

    def await_stop(self):
        assert self._line.poll(_PATIENCE)
        try:
            self._line.recv()
        except EOFError:
            raise AssertionError(f"it never stopped: {self.finish()}") from None

    def send(self, number):
        os.kill(self.process.pid, number)

    def kill(self):
        self.process.kill()
        self.process.join()
        assert self.process.exitcode == -signal.SIGKILL

    def finish(self):
        """Let it go on. Gives the exit code and standard error."""
        self._line.close()
        self.process.join(_PATIENCE)
        assert self.process.exitcode is not None
        errors = b"".join(iter(partial(os.read, self._errors.fileno(), 1 << 16), b"")).decode()
        assert "Traceback" not in errors, errors
        return self.process.exitcode, errors


def _run(arguments, faults, environment, line, errors):
    def stop():
        line.send("stopped")
        line.poll(None)

    os.environ.update(environment)
    os.dup2(errors.fileno(), 2)
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    signal.signal(signal.SIGINT, signal.default_int_handler)
    for fault, *settings in faults:
        fault(stop, *settings)
    main(arguments)


def _before_call(target, call, act):
    owner, name = target.rsplit(".", 1)
    function, calls = getattr(resolve_name(owner), name), []

    def wrapped(*args, **kwargs):
        calls.append(None)
        if len(calls) == call:
            act(*args)
        return function(*args, **kwargs)

    setattr(resolve_name(owner), name, wrapped)


def stop_at_call(stop, target, call=1):
    _before_call(target, call, lambda *_: stop())


def stop_at_file(stop, event, name, occurrence=1):
    """Before Python's audit event, such as `os.rename`, for a path that ends in `name`."""
    seen = []

    def hook(found, arguments):
        if found == event and str(arguments[0]).endswith(name):
            seen.append(None)
            if len(seen) == occurrence:
                stop()

    sys.addaudithook(hook)


def fill_disk(stop, target, call, size, is_fatal=False):
    """From this call on no file can pass `size`. If fatal, the system kills the process in mid-write."""

    def limit(*_):
        signal.signal(signal.SIGXFSZ, signal.SIG_DFL if is_fatal else signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))

    sys.dont_write_bytecode = True
    _before_call(target, call, limit)


def poison_weights(stop, target, call):
    def poison(trainer, *_):
        for weight in trainer.model.parameters():
            weight.data.fill_(float("nan"))

    _before_call(target, call, poison)


def forbid_sleep(stop):
    _before_call("time.sleep", 1, lambda *_: os._exit(99))
