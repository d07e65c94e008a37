"""Declares, loads and calls a Python function that acts as a brain."""

import asyncio
import functools
import inspect
import sys
import threading
from collections.abc import AsyncIterator, Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack, asynccontextmanager
from importlib import import_module, util
from pathlib import Path
from types import ModuleType
from typing import Any

from enders.runtime.background import run_in_background
from enders_common.errors import UserError

# From a `Turn` to an `Answer` or, if it is declared with `agent`, from a `Task` to text. It may be async.
Function = Callable[[Any], Any]

# Threads start on demand. asyncio's default limit would serialize episodes that use `asyncio.to_thread`.
_MAX_EXECUTOR_THREADS = 10_000
# How long closing the client waits for async user code that blocks or ignores its cancellation.
_SHUTDOWN_TIMEOUT_SECONDS = 2


def agent[**Parameters, Result](
    *, version: str
) -> Callable[[Callable[Parameters, Result]], Callable[Parameters, Result]]:
    """Declares a function from a `Task` to its reply as an agent that runs its own tool loop.

    Results are stored under `version`, and a run can be resumed only with the same one.
    """
    if not (isinstance(version, str) and version.strip()):
        raise UserError(f'the version of an agent must be text, such as "1.0", not {version!r}')

    def declare_agent(function: Callable[Parameters, Result]) -> Callable[Parameters, Result]:
        @functools.wraps(function)
        def call_agent(*arguments: Parameters.args, **keywords: Parameters.kwargs) -> Result:
            return function(*arguments, **keywords)

        vars(call_agent).update(version=version, has_tool_loop=True)
        is_async = inspect.iscoroutinefunction(function)
        return inspect.markcoroutinefunction(call_agent) if is_async else call_agent

    return declare_agent


class FunctionCaller:
    """Calls user code on other threads, so that a slow call cannot block the services' event loop.

    All async functions share one event loop, so that they can share a connection pool.
    """

    def __init__(self, stack: ExitStack) -> None:
        self._loop = stack.enter_context(run_in_background(_provide_event_loop(), _SHUTDOWN_TIMEOUT_SECONDS))

    async def call_function(self, function: Function, argument: object) -> Any:
        result_future = Future[Any]()
        # A daemon thread, so that Ctrl-C need not wait for a function that hangs.
        threading.Thread(target=_run_function, args=[function, argument, result_future], daemon=True).start()
        result = await asyncio.wrap_future(result_future)
        if inspect.isawaitable(result):
            return await asyncio.wrap_future(
                asyncio.run_coroutine_threadsafe(_await_result(result), self._loop)
            )
        return result


def get_model_name(function: Function) -> str:
    name = getattr(function, "name", None) or getattr(function, "__name__", type(function).__name__)
    return f"python/{name}"


def get_version(function: Function, default: str | None = None) -> str:
    module = inspect.getmodule(function)
    declared_version = getattr(function, "version", None) or getattr(module, "__version__", None)
    return str(declared_version or default or "undeclared")


def load_function(target: str) -> Function:
    """`target` is `module:function` or `file.py:function`."""
    source, _, name = target.rpartition(":")
    if not source:
        raise UserError(f"python/{target} names no function; write python/my_agent.py:decide")
    try:
        function: Function = getattr(_import_source(source), name)
    except Exception as error:
        raise UserError(f"cannot load python/{target}: {error!r}") from error
    if not callable(function):
        raise UserError(f"python/{target} is not a function")
    return function


def _import_source(source: str) -> ModuleType:
    sys.path.insert(0, str(Path(source).resolve().parent) if source.endswith(".py") else str(Path.cwd()))
    if not source.endswith(".py"):
        return import_module(source)
    spec = util.spec_from_file_location(f"enders_agent_{len(sys.modules)}", source)
    assert spec and spec.loader
    sys.modules[spec.name] = module = util.module_from_spec(spec)
    spec.loader.exec_module(module)
    return module


def _run_function(function: Function, argument: object, result_future: Future[Any]) -> None:
    if result_future.set_running_or_notify_cancel():
        try:
            result_future.set_result(function(argument))
        except BaseException as error:
            result_future.set_exception(_convert_exception(error))


async def _await_result(result: Awaitable[Any]) -> Any:
    try:
        return await result
    except asyncio.CancelledError:
        raise
    except BaseException as error:
        raise _convert_exception(error) from None


def _convert_exception(error: BaseException) -> Exception:
    """Wraps an `error` that cannot safely propagate through an event loop, such as `SystemExit`."""
    if isinstance(error, Exception) and not isinstance(error, StopIteration):
        return error
    return RuntimeError(repr(error))


@asynccontextmanager
async def _provide_event_loop() -> AsyncIterator[asyncio.AbstractEventLoop]:
    loop = asyncio.get_running_loop()
    loop.set_default_executor(ThreadPoolExecutor(_MAX_EXECUTOR_THREADS))
    yield loop
