"""Server-side rate limiters. Each returns whether it admits a call at a given time."""

from collections import deque
from collections.abc import Callable
from random import Random

# Given the time and the number of calls being served.
Limiter = Callable[[float, int], bool]


def create_token_bucket(rate: float, burst: float) -> Limiter:
    tokens, filled_at = burst, 0.0

    def is_admitted(now: float, active_count: int) -> bool:
        nonlocal tokens, filled_at
        tokens, filled_at = min(burst, tokens + (now - filled_at) * rate), now
        if tokens < 1:
            return False
        tokens -= 1
        return True

    return is_admitted


def create_sliding_window(count: int, seconds: float = 1) -> Limiter:
    admitted: deque[float] = deque(maxlen=count)

    def is_admitted(now: float, active_count: int) -> bool:
        if len(admitted) == count and now - admitted[0] < seconds:
            return False
        admitted.append(now)
        return True

    return is_admitted


def create_fixed_window(count: int, seconds: float = 1) -> Limiter:
    admitted: deque[float] = deque(maxlen=count)

    def is_admitted(now: float, active_count: int) -> bool:
        if len(admitted) == count and admitted[0] == now // seconds:
            return False
        admitted.append(now // seconds)
        return True

    return is_admitted


def create_concurrency_limiter(count: int) -> Limiter:
    return lambda now, active_count: active_count < count


def create_random_limiter(rejection_rate: float, seed: int) -> Limiter:
    random = Random(seed)
    return lambda now, active_count: random.random() >= rejection_rate
