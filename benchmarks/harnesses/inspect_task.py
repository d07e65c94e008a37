"""An Inspect AI task with a trivial scorer. It writes its log; the display and live logging are disabled."""

import tempfile

import inspect_ai
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageSystem, ChatMessageTool, ChatMessageUser, get_model
from inspect_ai.scorer import includes
from inspect_ai.solver import Generate, Solver, TaskState, solver
from inspect_ai.tool import ToolInfo

from benchmarks.harnesses.workload import MAX_TOKENS, Case, Workload, measure_harness


def build_sample(case: Case) -> Sample:
    messages = ChatMessageSystem(content=case["system"]), ChatMessageUser(content=case["user"])
    return Sample(list(messages), target="close")


def run_workload(workload: Workload) -> int:
    cases, call_ids = workload.list_episode_cases(), list[str]()
    tools = {id(case): [ToolInfo(**tool) for tool in case["tools"]] for case in cases}

    async def solve_case(state: TaskState, generate: Generate) -> TaskState:
        case = cases[int(state.sample_id) - 1]
        for result in case["results"]:
            state.output = await get_model().generate(state.messages, tools=tools[id(case)])
            [call] = state.output.message.tool_calls or []
            call_ids.append(call.id)
            state.messages += [state.output.message, ChatMessageTool(content=result, tool_call_id=call.id)]
        return state

    # The factory takes no arguments, because Inspect would copy them into its log.
    @solver
    def create_solver() -> Solver:
        return solve_case

    task = inspect_ai.Task([build_sample(case) for case in cases], solver=create_solver(), scorer=includes())
    with tempfile.TemporaryDirectory() as log_directory:
        [log] = inspect_ai.eval(
            task,
            model="openai-api/local/instant",
            model_base_url=workload.url,
            model_args={"api_key": "none"},
            log_dir=log_directory,
            display="none",
            log_realtime=False,
            max_connections=workload.concurrency,
            max_tokens=MAX_TOKENS,
        )
    if log.status != "success":
        raise RuntimeError(log.error)
    return len(call_ids)


if __name__ == "__main__":
    measure_harness(run_workload)
