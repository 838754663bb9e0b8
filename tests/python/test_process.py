"""Signals, threads, fork and exit, each in a process of its own."""


def test_ctrl_c_stops_any_blocking_call(run_script):
    code = """
        import collections, signal
        signal.signal(signal.SIGALRM, signal.default_int_handler)
        nothing = hr.range(10**15).filter(lambda i: i < 0)
        for call in (
            lambda: next(iter(nothing)),
            lambda: next(nothing.iterator(threads=0)),
            lambda: nothing.materialize(),
            lambda: hr.range(1).map(lambda i: np.sin(i + np.ones(10**5)).sum())[[0] * 10**6],
            lambda: collections.deque(hr.range(5).repeat(), maxlen=0),
        ):
            try:
                signal.setitimer(signal.ITIMER_REAL, 0.05)
                call()
            except KeyboardInterrupt:
                print("stopped", end=" ")
    """
    assert run_script(code).split() == ["stopped"] * 5


def test_exit_with_live_iterators_and_daemon_threads(run_script):
    code = """
        import threading
        ds = hr.from_arrays(np.ones((1000, 100))).shuffle().repeat().batch(100)
        plain, named = iter(ds), ds.iterator("kept")
        started = threading.Barrier(3)
        def consume(dataset):
            iterator = iter(dataset)
            started.wait()
            for _ in iterator:
                pass
        for dataset in (ds, hr.range(10**15).filter(lambda i: i < 0)):
            threading.Thread(target=consume, args=[dataset], daemon=True).start()
        started.wait()
        hr.Runtime().__enter__()
        print(next(plain).shape, next(named).shape)
    """
    assert run_script(code) == "(100, 100) (100, 100)"


def test_after_fork_datasets_work_and_inherited_iterators_fail(run_script):
    code = """
        import os, sys, warnings
        warnings.simplefilter("ignore", DeprecationWarning)
        ds = hr.range(10**5).map(lambda i: i * 2).batch(10)
        old = iter(ds)
        next(old)
        if os.fork() == 0:
            try:
                next(old)
            except hr.ResourceError:
                print(len(list(ds)), ds[1][0])
            sys.exit()
        print(os.wait()[1], next(old)[0])
    """
    assert run_script(code).split() == ["10000", "20", "0", "20"]


def test_abandoned_iterators_leave_no_threads_or_descriptors(run_script):
    code = """
        import os
        ds = hr.range(10**6).shuffle().batch(100)
        def use(times):
            for _ in range(times):
                next(iter(ds))
            return len(os.listdir("/proc/self/task")), len(os.listdir("/proc/self/fd"))
        (threads, files), (more_threads, more_files) = use(10), use(300)
        print(more_threads - threads <= os.cpu_count(), more_files - files)
    """
    assert run_script(code) == "True 0"
