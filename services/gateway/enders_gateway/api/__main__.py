"""Prints the OpenAPI document, from which the viewer's client is generated."""

import json

from enders_gateway.api.app import describe_api

print(json.dumps(describe_api().openapi()))
