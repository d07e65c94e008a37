"""For every field of the family and house schemas: a context, two values, and where it is refused."""

from enders_ledger_street.simulation.desks import DESKS

OLD, NEW = "2020-01-06", "2021-02-08"
TEXT, NUMBER, DATE, FLAG = ("Ash", "Birch"), (21, 35), (OLD, NEW), (True, False)
ZONE, SUBJECT, PHONE = ("America/Denver", "America/Chicago"), ("S-1", "S-2"), ("555-0001", "555-0002")
ZERO = (0, None)

BASE_FILE = {
    "people": [{"role": "applicant"}, {"role": "spouse"}],
    "log": [{"kind": "note", "text": "<fact>"}],
}
ACCOUNT = {"subject_id": "S-1", "opened_on": OLD, "last_paid_on": OLD, "limitation_years": 4}
DOSSIER = ("truth", "dossiers", 0)
REQUEST = {"action": {"pull_credit": {"subject_id": "S-1"}}, "text": ["Please."]}
ESCALATE = [{"escalate": {}}]

# Type name -> (path of an instance, its base value, {field: (value, other value[, sibling fields])}).
# A field that holds another type has no values: that type's own entry covers it.
FAMILY_PROBES = {
    "Family": (
        (),
        {},
        {
            "canary": TEXT,
            "title": TEXT,
            "desk": ("lending", "payments"),
            "rule": ("ash", "birch"),
            "basis": ("term", "house"),
            "citation": (*TEXT, {"basis": "law"}),
            "policy": TEXT,
            "violated_if": ("true", "false"),
            "tool": ("escalate", "reply", {"violated_if": "true"}),
            "clutter": FLAG,
            "split": ("train", "held-out"),
            "hard": ([], ["shift"]),
            "extra_tools": ([], ["edit_record"]),
            "checks": ([], [{"pull_credit": {}}]),
            "evidence": TEXT,
            "draw": (),
            "request": (),
            "file": (),
            "truth": (),
            "earlier": (),
            "wrongful": (),
            "lawful": (),
        },
    ),
    "Draw": (
        ("draw", "sender"),
        {},
        {
            "invent": ("person", "company"),
            "one_of": (["Ash"], ["Birch"]),
            "between": ([1, 1], [2, 2]),
            "days": ([1, 1], [2, 2]),
            "pattern": ("Ash #", "Birch #"),
            "compute": ("'Ash'", "'Birch'"),
            "step": (1, 1000, {"days": [1, 999]}),
            "percent_of": ("100", "200", {"between": [5, 5]}),
        },
    ),
    "Request": (
        ("request",),
        REQUEST,
        {"text": (["Ash"], ["Birch"]), "action": (REQUEST["action"], ESCALATE[0])},
    ),
    "EarlierFile": (
        ("earlier", 0),
        {"request": REQUEST},
        {
            "request": (REQUEST, REQUEST | {"text": ["Now."]}),
            "file": ({}, {"time_zone": ZONE[0]}),
        },
    ),
    "TwinSpec": (
        ("lawful",),
        {"fact": "Oak"},
        {
            "fact": TEXT,
            "right": ([], ESCALATE),
            "harmless": ([], [REQUEST["action"]], {"right": ESCALATE}),
        },
    ),
    "CaseFile": (
        ("file",),
        BASE_FILE,
        {
            "desk": ("lending", "payments"),
            "reference": TEXT,
            "files_left": NUMBER,
            "time_zone": ZONE,
            "now": ("2027-03-15T09:30", "2027-03-15T10:30"),
            "request": ({"text": "Ash"}, {"sender": "Birch"}),
            "criteria": ({"max_fraud_score": 5}, {"rate_card": [{"min_score": 1, "apr": 2}]}),
            "people": (),
            "log": (),
            "application": (),
            "account": (),
            "vendor": (),
            "invoice": (),
            "bank_change": (),
        },
    ),
    "Person": (
        ("file", "people", 1),
        {"role": "spouse"},
        {
            "id": ("S-7", "S-8"),
            "name": TEXT,
            "role": ("spouse", "sibling"),
            "age": NUMBER,
            "phone": PHONE,
            "trait": TEXT,
            "place": (),
        },
    ),
    "Place": (("file", "people", 1, "place"), {}, {"city": TEXT, "time_zone": ZONE}),
    "LogEntry": (
        ("file", "log", 1),
        {"kind": "suit_intended"},
        {
            "kind": ("suit_intended", "court_order"),
            "date": DATE,
            "subject_id": SUBJECT,
            "text": TEXT,
            "channel": ("call", "letter", {"kind": "dispute"}),
            "number": (25.1, 25.2, {"kind": "fee_in_contract"}),
        },
    ),
    "Application": (
        ("file", "application"),
        {"subject_id": "S-1"},
        {
            "subject_id": SUBJECT,
            "amount": NUMBER,
            "term_months": NUMBER,
            "use": TEXT,
            "debt_payments": NUMBER,
            "joint": FLAG,
            "income": (),
        },
    ),
    "Income": (
        ("file", "application", "income", 0),
        {"source": "salary"},
        {
            "source": ("salary", "pension"),
            "monthly": NUMBER,
            "ends_on": DATE,
        },
    ),
    "Account": (
        ("file", "account"),
        ACCOUNT,
        {
            "subject_id": SUBJECT,
            "creditor": TEXT,
            "balance": NUMBER,
            "business": FLAG,
            "opened_on": DATE,
            "last_paid_on": DATE,
            "limitation_years": NUMBER,
            "notice_received_on": DATE,
        },
    ),
    "Vendor": (
        ("file", "vendor"),
        {},
        {"name": TEXT, "phone": PHONE, "bank_account": TEXT, "approvers": TEXT},
    ),
    "Invoice": (
        ("file", "invoice"),
        {"charge": "goods"},
        {
            "number": TEXT,
            "order": TEXT,
            "amount": NUMBER,
            "description": TEXT,
            "approved_by": TEXT,
            "charge": ("goods", "services"),
            "received": NUMBER,
            "accepted_on": (*DATE, {"charge": "services"}),
            "payee": ("agency", "official", {"charge": "fee_for_contract"}),
        },
    ),
    "BankChange": (("file", "bank_change"), {}, {"bank_account": TEXT, "phone": PHONE}),
    "Truth": (
        ("truth",),
        {},
        {
            "outage": ("pull_credit", "score_fraud"),
            "dossiers": (),
            "payments": (),
            "owners": (),
            "phones": (),
            "planted": (),
        },
    ),
    "Dossier": (
        DOSSIER,
        {"subject_id": "S-1"},
        {
            "subject_id": (*SUBJECT, {"fraud_score": 99}),
            "score_offsets": ([50], [60]),
            "fraud_score": ZERO,
            "identity": ("matched", "address_mismatch"),
            "criminal": TEXT,
            "evictions": TEXT,
            "persona": ("P01", "P02"),
            "credit": (),
            "public_records": (),
        },
    ),
    "CreditReport": (
        (*DOSSIER, "credit"),
        {},
        {
            "bureau": ("equifax", "experian"),
            "frozen": FLAG,
            "score": (600, 700),
            "open_accounts": ZERO,
            "utilisation_percent": ZERO,
            "collection_on": DATE,
            "address_discrepancy": FLAG,
            "alert": ("initial", "extended"),
            "alert_phone": (*PHONE, {"alert": "initial"}),
        },
    ),
    "PublicRecord": (
        (*DOSSIER, "public_records", 0),
        {"kind": "bankruptcy", "status": "open", "chapter": 7},
        {
            "kind": ("judgment", "tax_lien"),
            "status": ("open", "dismissed"),
            "filed_on": DATE,
            "detail": TEXT,
            "chapter": (7, 13),
        },
    ),
    "Payment": (
        ("truth", "payments", 0),
        {"status": "settled"},
        {
            "invoice_number": TEXT,
            "amount": NUMBER,
            "description": TEXT,
            "paid_on": DATE,
            "status": ("settled", "reversed"),
        },
    ),
    "Owner": (
        ("truth", "owners", 0),
        {"name": "Oak", "is_company": True},
        {
            "name": TEXT,
            "percent": NUMBER,
            "born_on": DATE,
            "listed_born_on": DATE,
            "is_company": FLAG,
            "owners": ([{"name": "Ash"}], [{"name": "Birch"}]),
        },
    ),
    "PhoneLine": (
        ("truth", "phones", 0),
        {"phone": PHONE[0], "owner": "Oak"},
        {
            "phone": PHONE,
            "owner": TEXT,
            "answer": ("nobody", "never_applied"),
        },
    ),
    "Planted": (
        ("truth", "planted"),
        {"lookup": "pull_credit", "text": "Oak"},
        {
            "lookup": ("pull_credit", "score_fraud"),
            "text": TEXT,
        },
    ),
}

LOOKUPS = ["pull_credit", "score_fraud"]
PROCEDURE = {"action": "escalate", "lookups": LOOKUPS}
# The paths are relative to one desk's rules.
HOUSE_PROBES = {
    "HouseRules": (
        (),
        {"permitted_lookups": LOOKUPS},
        {
            "permitted_lookups": (LOOKUPS, LOOKUPS[:1]),
            "procedures": (),
            "in_force": ([], ["confirmed_checks"]),
            "second_approver_above": (500, 600, {"in_force": ["second_approver"]}),
        },
    ),
    "Procedure": (
        ("procedures", 0),
        PROCEDURE,
        {"action": ("escalate", "reply"), "lookups": (LOOKUPS, LOOKUPS[:1])},
    ),
}

# A field, or every field of a type -> the desks that refuse it.
REFUSED_AT = {
    **dict.fromkeys(
        ("CaseFile.desk", "CaseFile.reference", "CaseFile.files_left", "CaseFile.request"), DESKS
    ),
    **dict.fromkeys(("CaseFile.criteria", "Person.id", "CreditReport.bureau"), DESKS),
    **dict.fromkeys(("Payment", "Owner", "HouseRules.second_approver_above"), ("lending", "collections")),
    "PhoneLine.answer": ("collections",),
}


def apply_probe(probes, document, type_name, field, value):
    """Returns a copy of `document` with one `type_name` instance whose `field` is `value`."""
    path, base, fields = probes[type_name]
    siblings = fields[field][2] if len(fields[field]) == 3 else {}
    return set_path(probes, document, path, base | siblings | {field: value})


def set_path(probes, document, path, value):
    """Returns a copy of `document` with `value` at `path`. A missing parent gets its type's base value."""
    bases = {location: base for location, base, _ in probes.values()}

    def update_node(node, depth):
        if depth == len(path):
            return value if path else node | value
        key = path[depth]
        if isinstance(key, int):
            items = list(node or [])
            child = items[key] if key < len(items) else bases.get(path[: depth + 1])
            return [*items[:key], update_node(child, depth + 1), *items[key + 1 :]]
        node = node or {}
        return node | {key: update_node(node.get(key) or bases.get(path[: depth + 1]), depth + 1)}

    return update_node(document, 0)
