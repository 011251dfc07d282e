import time

QUIET_SHARE = 0.1


def threads_rest(window_seconds: float, windows: int) -> bool:
    """Waits for a window in which the other threads use next to no CPU."""
    for _ in range(windows):
        before = time.process_time() - time.thread_time()
        time.sleep(window_seconds)
        if time.process_time() - time.thread_time() - before < QUIET_SHARE * window_seconds:
            return True
    return False
