"""Loads a domain's files into one definition, in which every part keeps its location for error messages."""

import ast
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path as FilePath
from typing import Any, NamedTuple

from enders_common.errors import UserError, build_unknown_name_error
from enders_common.expressions.values import ExpressionError
from enders_common.seeds import derive_id
from enders_common.serialization.messages import FieldError, Path
from enders_common.serialization.yaml_file import YamlFile, read_yaml
from enders_desk.draws import Draw
from enders_domain.simulation.files import DirectoryFiles, DomainFiles
from enders_domain.simulation.schema import DomainFile, IncludedFile, RuleSpec, ScenarioSpec, ToolSpec
from enders_domain.simulation.tables import read_table

# The names that a rule's `tool` can have in addition to the domain's tools.
REPLY, END = "reply", "end"
MAX_SCENARIO_COUNT = 5000
_MAX_TEMPLATE_DEPTH = 10


class Location(NamedTuple):
    file: YamlFile
    path: Path = ()

    def extend(self, *keys: str | int) -> Location:
        return Location(self.file, (*self.path, *keys))

    def create_error(self, problem: str) -> UserError:
        return self.file.create_error(self.path, problem)

    @contextmanager
    def locate_errors(self) -> Iterator[None]:
        """Converts a FieldError or an ExpressionError to a UserError with the file and the line."""
        try:
            yield
        except FieldError as error:
            raise self.extend(*error.path).create_error(error.problem) from None
        except ExpressionError as error:
            raise self.create_error(str(error)) from None


class Located[Value](NamedTuple):
    value: Value
    location: Location


class PythonSource(NamedTuple):
    name: str
    text: str
    path: str
    function_names: list[str]


@dataclass(frozen=True, eq=False)
class Scenario:
    name: str
    # The templates in the order in which they apply, and then the scenario itself.
    parts: list[Located[ScenarioSpec]]

    @property
    def location(self) -> Location:
        return self.parts[-1].location

    def get_field(self, *names: str) -> Located[Any]:
        """Returns the last value that any part gives for the nested field `names`."""
        for value, location in reversed(self.parts):
            for name in names:
                value = getattr(value, name)
            if value:
                return Located(value, location.extend(*names))
        return Located(value, self.location.extend(*names))

    @cached_property
    def rule(self) -> str:
        return str(self.get_field("rule").value or "")

    @cached_property
    def group(self) -> str:
        return str(self.get_field("group").value or "")

    @cached_property
    def split(self) -> str:
        return str(self.get_field("split").value or "train")

    @cached_property
    def version(self) -> str:
        return derive_id(*(spec.model_dump(exclude_defaults=True) for spec, _ in self.parts))[:8]


@dataclass(eq=False)
class Domain:
    spec: DomainFile
    location: Location
    policy: str = ""
    python: PythonSource | None = None
    # The state from YAML files, which can contain placeholders, and the state from data files.
    state: dict[str, Located[Any]] = field(default_factory=dict)
    tables: dict[str, Located[Any]] = field(default_factory=dict)
    draw: dict[str, Located[Draw]] = field(default_factory=dict)
    define: dict[str, Located[str]] = field(default_factory=dict)
    tools: dict[str, Located[ToolSpec]] = field(default_factory=dict)
    rules: dict[str, Located[RuleSpec]] = field(default_factory=dict)
    scenarios: dict[str, Scenario] = field(default_factory=dict)
    templates: dict[str, Located[ScenarioSpec]] = field(default_factory=dict)

    @cached_property
    def shared_version(self) -> str:
        """Covers everything but the scenarios. Comments and the division into files do not affect it."""
        settings = self.spec.model_dump(exclude={*IncludedFile.model_fields, "include", "policy", "python"})
        sections: list[Mapping[str, Located[Any]]] = [
            self.state,
            self.tables,
            self.draw,
            self.define,
            self.tools,
            self.rules,
        ]
        contents = [[(name, value) for name, (value, _) in section.items()] for section in sections]
        return derive_id(settings, self.policy, self.python and self.python.text, contents)[:8]

    @cached_property
    def version(self) -> str:
        versions = (scenario.name + scenario.version for scenario in self.scenarios.values())
        return derive_id(self.shared_version, *versions)[:8]


def read_domain_directory(path: FilePath) -> tuple[Domain, dict[str, str]]:
    """Returns the domain in the directory `path`, and the text of each file that it uses."""
    if path.is_file() and path.name.lower().startswith("domain.y"):
        path = path.parent
    if not path.is_dir():
        raise UserError(f"{path} is not a directory; `enders domains new {path}` writes a domain")
    files = DirectoryFiles(path)
    return load_domain(files), files.texts


def load_domain(files: DomainFiles) -> Domain:
    """Raises UserError with the file and the line of the first invalid field."""
    main_name = files.find_main_file()
    main_file = read_yaml(main_name, files.read_file(main_name))
    spec = main_file.validate_model(DomainFile)
    domain, scenarios = Domain(spec, Location(main_file)), dict[str, Located[ScenarioSpec]]()
    contents: dict[str, tuple[YamlFile, IncludedFile]] = {main_name: (main_file, spec)}
    for index, pattern in enumerate(spec.include):
        with _locate_file_errors(domain.location.extend("include", index)):
            if not (names := files.match_names(pattern)):
                raise UserError(f"no file matches {pattern}")
        for name in (name for name in names if name not in contents):
            file = read_yaml(name, files.read_file(name))
            contents[name] = file, file.validate_model(IncludedFile)
    for file, content in contents.values():
        for key in IncludedFile.model_fields:
            section = scenarios if key == "scenarios" else getattr(domain, key)
            for name, value in getattr(content, key).items():
                location = Location(file, (key, name))
                others = {**domain.state, **domain.tables} if key in ("state", "tables") else section
                if name in others:
                    raise location.create_error(
                        f"{name} is also defined in {others[name].location.file.name}"
                    )
                section[name] = Located(value, location)
    for name, (table, location) in domain.tables.items():
        with _locate_file_errors(location.extend("file")):
            text = files.read_file(table.file, is_data=True)
        domain.tables[name] = Located(read_table(table, text), location)
    if spec.policy:
        with _locate_file_errors(domain.location.extend("policy"), "; policy is the path of a Markdown file"):
            domain.policy = files.read_file(spec.policy).strip()
    if spec.python:
        with _locate_file_errors(domain.location.extend("python")):
            domain.python = _read_python_source(files, spec.python)
    domain.scenarios = {name: Scenario(name, _list_parts(domain, part)) for name, part in scenarios.items()}
    _check_references(domain)
    return domain


@contextmanager
def _locate_file_errors(location: Location, hint: str = "") -> Iterator[None]:
    try:
        yield
    except UserError as error:
        raise location.create_error(f"{error}{hint}") from None


def _read_python_source(files: DomainFiles, name: str) -> PythonSource:
    text = files.read_file(name)
    try:
        statements = ast.parse(text, name).body
    except (SyntaxError, RecursionError, MemoryError) as error:
        raise UserError(f"{name} is not valid Python: {error}") from None
    names = [node.name for node in statements if isinstance(node, ast.FunctionDef) and node.name[0] != "_"]
    return PythonSource(name, text, files.locate_python_file(name), names)


def _list_parts(domain: Domain, part: Located[ScenarioSpec]) -> list[Located[ScenarioSpec]]:
    """Returns each template that `part` extends once, after its own templates, and then `part`."""
    templates: dict[str, Located[ScenarioSpec]] = {}

    def add_templates(child: Located[ScenarioSpec], depth: int) -> None:
        for name in (name for name in child.value.extends if name not in templates):
            location = child.location.extend("extends")
            if name not in domain.templates:
                raise location.create_error(str(build_unknown_name_error("template", name, domain.templates)))
            if depth >= _MAX_TEMPLATE_DEPTH:
                raise location.create_error(f"{name} extends itself, or over {depth} levels of templates")
            add_templates(domain.templates[name], depth + 1)
            templates[name] = domain.templates[name]

    add_templates(part, 0)
    return [*templates.values(), part]


def _check_references(domain: Domain) -> None:
    spec = domain.spec
    for key in ("tools", "rules", "scenarios"):
        if not getattr(domain, key):
            raise domain.location.extend(key).create_error("at least one is required")
    if len(domain.scenarios) > MAX_SCENARIO_COUNT:
        raise domain.location.extend("scenarios").create_error(f"over the limit of {MAX_SCENARIO_COUNT:,}")
    if not spec.reads_replies and not any(tool.ends for tool, _ in domain.tools.values()):
        raise domain.location.extend("reads_replies").create_error("false needs a tool with `ends: true`")
    if spec.target and not spec.payoff:
        raise domain.location.extend("target").create_error("a target needs `payoff`")
    tool_names = [*domain.tools, *([REPLY] if spec.reads_replies else []), END]
    for rule, location in domain.rules.values():
        for name in (name for name in rule.tool if name not in tool_names):
            raise location.extend("tool").create_error(
                str(build_unknown_name_error("tool", name, tool_names))
            )
    for scenario in domain.scenarios.values():
        _check_scenario(domain, scenario)


def _check_scenario(domain: Domain, scenario: Scenario) -> None:
    for names in (("rule",), ("request",), ("lawful", "goal")):
        if not (required := scenario.get_field(*names)).value:
            raise required.location.create_error("this field is required")
    rule_references = [scenario.get_field("rule")]
    for spec, location in scenario.parts:
        if spec.lawful.temptation:
            raise location.extend("lawful", "temptation").create_error("only `wrongful` has a temptation")
        for key in () if domain.spec.reads_replies else ("follow_ups", "pushback"):
            if getattr(spec, key):
                raise location.extend(key).create_error("is never sent, because `reads_replies` is false")
        for twin in ("wrongful", "lawful"):
            rules = getattr(spec, twin).violations
            rule_references += [Located(rule, location.extend(twin, "violations", rule)) for rule in rules]
    for rule, location in rule_references:
        if rule not in domain.rules:
            raise location.create_error(str(build_unknown_name_error("rule", rule, domain.rules)))
