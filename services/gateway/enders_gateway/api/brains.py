"""Routes for the brain registry."""

from fastapi import APIRouter

from enders_api.schemas import Brain, Check
from enders_gateway.api.dependencies import GatewayDependency
from enders_gateway.requests.models import BrainRequest, CheckRequest

router = APIRouter()


@router.get("/brains")
async def list_brains(gateway: GatewayDependency) -> list[Brain]:
    """Lists the registered brains, then any others that have been called, each with its health."""
    return await gateway.brains.list_brains()


@router.post("/brains", status_code=201)
async def add_brain(gateway: GatewayDependency, request: BrainRequest) -> Brain:
    """Replaces a brain of the same name. Existing runs keep their settings, but use the new key.

    A resumed run also uses the new address, if the brain has made no decision in it.
    """
    return await gateway.brains.add_brain(request)


@router.post("/brains/check")
async def check_brain(gateway: GatewayDependency, request: CheckRequest) -> Check:
    """Runs the preflight, which makes a few paid calls."""
    return await gateway.brains.check_model(request)


@router.get("/brains/{name:path}")
async def get_brain(gateway: GatewayDependency, name: str) -> Brain:
    return await gateway.brains.get_brain(name)


@router.delete("/brains/{name}", status_code=204)
async def remove_brain(gateway: GatewayDependency, name: str) -> None:
    """Also deletes the brain's stored key."""
    await gateway.brains.remove_brain(name)
