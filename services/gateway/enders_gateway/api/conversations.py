"""The route that exports conversations for training."""

from fastapi import APIRouter
from fastapi.responses import StreamingResponse

from enders_gateway.api.dependencies import GatewayDependency
from enders_gateway.exports.conversations import generate_conversations
from enders_gateway.runs.corrections import can_correct_run
from enders_gateway.runs.launch import require_same_rules

router = APIRouter()


@router.get("/runs/{run_id}/conversations", response_class=StreamingResponse)
async def export_conversations(
    gateway: GatewayDependency, run_id: str, corrections: bool = False
) -> StreamingResponse:
    """Returns one JSON line for each evaluated seat, with the chat messages that its model receives.

    With `corrections`, a failed turn-based episode also has the reference agent's passing continuation.
    """
    run = (await gateway.store.read_run(run_id)).run
    if includes_corrections := corrections and can_correct_run(run):
        await require_same_rules(run, gateway.services)
    lines = generate_conversations(gateway.store, gateway.services, run, includes_corrections)
    return StreamingResponse(lines, media_type="application/jsonl")
