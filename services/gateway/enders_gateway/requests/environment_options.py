"""Adds the options of the installed environments to request models."""

from functools import cache
from typing import Annotated, Any, Self

from pydantic import BaseModel, ConfigDict, Field, GetJsonSchemaHandler, create_model, model_validator
from pydantic_core import CoreSchema, core_schema

from enders_common.errors import UserError
from enders_common.plugin.environment import Environment
from enders_common.plugin.options import EnvironmentOptions, OnSite, find_marker
from enders_common.plugin.registry import get_environment, list_environments


def _validate_environment_name(name: str) -> str:
    try:
        return get_environment(name).name
    except UserError as error:
        raise ValueError(str(error)) from None


def _is_unset(value: object) -> bool:
    """Whether `value` is what a client sends for an unused option. Zero is a real value."""
    return value is None or value is False or value in ([], ())


class _InstalledEnvironment:
    """Like a `Literal` of the installed environments, without importing every plug-in for each request."""

    def __get_pydantic_core_schema__(self, source: Any, handler: Any) -> CoreSchema:
        return core_schema.no_info_after_validator_function(_validate_environment_name, handler(source))

    def __get_pydantic_json_schema__(self, schema: CoreSchema, handler: GetJsonSchemaHandler) -> Any:
        return {"type": "string", "enum": [environment.name for environment in list_environments()]}


EnvironmentName = Annotated[str, _InstalledEnvironment()]


class EnvironmentRequest(BaseModel):
    """The base of a request whose undeclared fields are the options of its `environment`."""

    model_config = ConfigDict(extra="allow")

    environment: EnvironmentName

    @classmethod
    def get_options_model(cls, environment: Environment) -> type[EnvironmentOptions]:
        return environment.options_model

    @property
    def options(self) -> EnvironmentOptions:
        return self.get_options_model(get_environment(self.environment)).model_validate(self.model_extra)

    @model_validator(mode="after")
    def _validate_options(self) -> Self:
        model = self.get_options_model(get_environment(self.environment))
        values = dict(self.model_extra or {})
        if reserved := model.model_fields.keys() & type(self).model_fields.keys():
            raise ValueError(
                f"environment {self.environment!r} declares the reserved option {min(reserved)!r}"
            )
        for name in [name for name in values if name not in model.model_fields]:
            owner_names = [
                environment.name
                for environment in list_environments()
                if name in self.get_options_model(environment).model_fields
            ]
            if owner_names and not _is_unset(values.pop(name)):
                raise ValueError(f"{name} applies only to the environment {' or '.join(owner_names)}")
        self.__pydantic_extra__ = model.model_validate(values).model_dump(exclude_defaults=True)
        return self

    @classmethod
    def __get_pydantic_json_schema__(cls, schema: CoreSchema, handler: GetJsonSchemaHandler) -> Any:
        result = handler(schema)
        definition = handler.resolve_ref_schema(result)
        variants: dict[str, list[Any]] = {}
        for environment in list_environments():
            options = handler(cls.get_options_model(environment).__pydantic_core_schema__)
            for name, variant in handler.resolve_ref_schema(options)["properties"].items():
                if variant not in variants.setdefault(name, []):
                    variants[name].append(variant)
        for name, schemas in variants.items():
            definition["properties"][name] = schemas[0] if len(schemas) == 1 else {"anyOf": schemas}
        definition["additionalProperties"] = False
        return result


@cache
def create_site_options_model(environment: Environment) -> type[EnvironmentOptions]:
    """Returns a model of the options that are marked `OnSite`, with their narrower types."""
    fields: dict[str, Any] = {}
    for name, field in environment.options_model.model_fields.items():
        if marker := find_marker(field, OnSite):
            annotation = marker.annotation or field.rebuild_annotation()
            fields[name] = (
                annotation,
                Field(field.get_default(call_default_factory=True), description=field.description),
            )
    model_name = f"Site{environment.options_model.__name__}"
    return create_model(model_name, __base__=EnvironmentOptions, **fields)
