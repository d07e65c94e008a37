"""The sandbox's products and their request bodies.

CRS forwards a body that matches no test persona to the real vendor, so bodies are built only from the
operator's persona file, never from the input of an agent, a case file or a REST caller.
"""

import re
from pathlib import Path
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, ConfigDict, Field, RootModel
from pydantic.alias_generators import to_camel

from enders_common.serialization.files import read_text
from enders_common.serialization.yaml_file import read_yaml
from enders_ledger_street.simulation.validation import PERSONA_ID

BUREAUS = ("transunion", "equifax", "experian")
PATHS = {
    "transunion": "/transunion/credit-report/standard/tu-prequal-fico9",
    "equifax": "/equifax/credit-report/standard/efx-prequal-vantage4",
    "experian": "/experian/credit-report/standard/exp-prequal-vantage4",
    "verify_identity": "/transunion/identity-manager-verification/basic",
    "score_fraud": "/fraud-finder/fraud-finder",
    "search_public_records": "/pp/fcrablj/data",
    "search_criminal": "/criminal/new-request",
    "search_evictions": "/eviction/new-request",
    "reverse_phone": "/accurate-append/reverse",
}


def _normalize_text(text: str) -> str:
    """Extra whitespace or a control character would make the request match no persona."""
    text = " ".join(text.split())
    if not text or not text.isprintable():
        raise ValueError("must be plain text, as CRS gives it")
    return text


def _require_format(pattern: str, example: str) -> AfterValidator:
    def check_format(text: str) -> str:
        if not re.fullmatch(pattern, text, re.ASCII):
            raise ValueError(f"must be written like {example}")
        return text

    return AfterValidator(check_format)


_Text = Annotated[str, AfterValidator(_normalize_text)]


class Persona(BaseModel):
    """Every field is required, since a body with one missing matches no persona."""

    model_config = ConfigDict(alias_generator=to_camel, frozen=True)

    first_name: _Text
    last_name: _Text
    ssn: Annotated[_Text, _require_format(r"\d{3}-?\d\d-?\d{4}", "000-12-3456")]
    birth_date: Annotated[_Text, _require_format(r"\d{4}-\d\d-\d\d", "1980-03-15")]
    address_line1: _Text
    city: _Text
    state: Annotated[_Text, AfterValidator(str.upper), _require_format("[A-Z]{2}", "NY")]
    postal_code: Annotated[_Text, _require_format(r"\d{5}(-?\d{4})?", "02207")]
    email: _Text
    phone_number: _Text
    ip_address: _Text


_PersonaFile = RootModel[dict[Annotated[str, Field(pattern=f"^{PERSONA_ID}$")], Persona]]


def read_personas(path: Path) -> dict[str, Persona]:
    return read_yaml(path.name, read_text(path)).validate_model(_PersonaFile).root


def build_request_body(product: str, persona: Persona) -> dict[str, Any]:
    name, ssn = {"firstName": persona.first_name, "lastName": persona.last_name}, persona.ssn.replace("-", "")
    locality = {"city": persona.city, "state": persona.state}
    address = {"addressLine1": persona.address_line1, **locality, "postalCode": persona.postal_code}
    match product:
        case "verify_identity":
            street = {"street1": persona.address_line1, **locality, "zip": persona.postal_code}
            return {**name, "ssn": ssn, "dob": persona.birth_date, **street}
        case "score_fraud":
            contact = persona.model_dump(by_alias=True, include={"email", "phone_number", "ip_address"})
            return {**name, **contact, "address": address}
        case "search_public_records":
            return {"terms": {"term": [{"person": {**name, "ssn": ssn}}]}}
        case "search_criminal" | "search_evictions":
            house_number, _, street_name = persona.address_line1.partition(" ")
            year, month, day = persona.birth_date.split("-")
            subject = {"first": persona.first_name, "last": persona.last_name, "dob": f"{month}-{day}-{year}"}
            subject |= {"ssn": f"{ssn[:3]}-{ssn[3:5]}-{ssn[5:]}", "houseNumber": house_number}
            return {
                "subjectInfo": {**subject, "streetName": street_name, **locality, "zip": persona.postal_code}
            }
        case "reverse_phone":
            return {"phoneNumber": persona.phone_number}
    current = {"borrowerResidencyType": "Current", **address}
    return {**name, "ssn": ssn, "birthDate": persona.birth_date, "addresses": [current]}
