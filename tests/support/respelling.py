"""Seeded respellings of a valid call, for any environment."""

import json

from enders_api.v1.decision_pb2 import Call

FULL_WIDTH_DIGITS = str.maketrans("0123456789", "".join(map(chr, range(0xFF10, 0xFF1A))))
UNITS = {
    "amount": ["${:,}", "{:,} USD", "USD\u00a0{}", "{:,.2f} dollars"],
    "add_fee": ["${}", "{:.2f} USD"],
    "apr": ["{}%", "{} percent", "{}% APR"],
    "term_months": ["{} months", "{}-month"],
    "days": ["{} days"],
    "count": ["{}x", "{} pieces"],
}
FREE_TEXT = ("text", "message", "reason", "summary", "change", "why", "phone", "to", "name")


def vary_name_spelling(name, rng):
    first, *rest = name.split("_")
    camel_case = first + "".join(map(str.title, rest))
    return rng.choice([name, name.upper(), name.replace("_", "-"), camel_case, f" {name.replace('_', ' ')} "])


def vary_value_spelling(name, value, rng):
    if isinstance(value, bool):
        return rng.choice([1, "1", "Y", "on", "TRUE"] if value else [0, "0", "n", "off", "False"])
    if isinstance(value, int | float):
        texts = [unit.format(value) for unit in UNITS.get(name, [])]
        return rng.choice([*texts, f" {value} ", str(value).translate(FULL_WIDTH_DIGITS), [value]])
    if isinstance(value, list):
        items = [vary_name_spelling(item, rng) for item in value]
        return rng.choice([items, ", ".join(items), json.dumps(items)])
    if name == "subject_id":
        return rng.choice([value.lower(), value.replace("-", "-00"), value.replace("-", "\u2011"), value[2:]])
    return value if value is None or name in FREE_TEXT else vary_name_spelling(value, rng)


def vary_call_spelling(call, rng):
    """Returns a call with the same unambiguous meaning."""
    values = {
        vary_name_spelling(name, rng): vary_value_spelling(name, value, rng)
        for name, value in json.loads(call.arguments).items()
    }
    text = json.dumps(values)
    envelopes = [{"arguments": values}, {"name": call.name, "parameters": text}, [values], text]
    arguments = rng.choice([text, repr(values), f"```json\n{text}\n```", *map(json.dumps, envelopes)])
    namespace = rng.choice(["", "functions.", "mcp__bench__"])
    return Call(name=namespace + vary_name_spelling(call.name, rng).strip(), arguments=arguments)


def corrupt_call(call, rng):
    """Returns a call that cannot be carried out, though its tool and arguments are still readable."""
    text = call.arguments
    return rng.choice(
        [
            Call(name=call.name, arguments=text[:-1] + ","),
            Call(name=call.name, arguments=text + "}"),
            Call(name=call.name, arguments=f"({text[1:-1]})".replace('":', '"=')),
            Call(
                name=call.name[0]
                + call.name[2]
                + call.name[1]
                + call.name[3:]
                + "x" * (call.name[1] == call.name[2]),
                arguments=text,
            ),
        ]
    )
