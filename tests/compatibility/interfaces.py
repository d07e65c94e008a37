"""Describes the public interfaces without their prose, one line for each element.

After an intended change, `python -m tests.compatibility.interfaces` rewrites the pinned files.
"""

import json
from pathlib import Path

import typer

from enders.cli.main import app
from enders_gateway.api.app import describe_api

PINS_DIRECTORY = Path(__file__).with_name("pins")
_PROSE_KEYS = ("title", "description", "summary", "operationId")


def describe_commands(command=None, path="enders"):
    command = command or typer.main.get_command(app)
    context = typer.Context(command)
    yield path
    for parameter in command.params:
        names = "/".join(parameter.opts + parameter.secondary_opts)
        kind = "flag" if getattr(parameter, "is_flag", False) else parameter.param_type_name
        traits = [kind, "required" * parameter.required, "repeatable" * parameter.multiple]
        default = f"default={parameter.default}" if parameter.default else ""
        yield " ".join(filter(None, [path, names, *traits, default]))
    for name in command.list_commands(context) if hasattr(command, "list_commands") else ():
        yield from describe_commands(command.resolve_command(context, [name])[1], f"{path} {name}")


def describe_rest_api():
    document = describe_api().openapi()
    schemas = document["components"]["schemas"]

    def describe_node(node, path):
        """References are inlined, because the names of the server's classes are not part of the contract."""
        if "$ref" in node:
            node = schemas[node["$ref"].rpartition("/")[2]] | node
        node = {key: value for key, value in node.items() if key not in (*_PROSE_KEYS, "$ref")}
        required = node.pop("required") if isinstance(node.get("required"), list) else []
        children = {
            f".{name}{'!' * (name in required)}": item for name, item in node.pop("properties", {}).items()
        }
        children |= {f"?{parameter['name']}": parameter for parameter in node.pop("parameters", [])}
        children |= {f"|{index}": variant for index, variant in enumerate(node.pop("anyOf", []))}
        children |= {f" {key}": node.pop(key) for key in list(node) if isinstance(node[key], dict)}
        if node:
            yield f"{path} {json.dumps(node, sort_keys=True)}"
        for suffix, child in children.items():
            yield from describe_node(child, path + suffix)

    for path, operations in document["paths"].items():
        for method, operation in operations.items():
            operation["responses"].pop("422", None)
            yield from describe_node(operation, f"{method.upper()} {path}")


def read_pinned_lines(name):
    return set((PINS_DIRECTORY / f"{name}.txt").read_text().splitlines())


INTERFACES = {"commands": describe_commands, "rest_api": describe_rest_api}

if __name__ == "__main__":
    PINS_DIRECTORY.mkdir(exist_ok=True)
    for name, describe in INTERFACES.items():
        (PINS_DIRECTORY / f"{name}.txt").write_text("".join(f"{line}\n" for line in sorted(describe())))
