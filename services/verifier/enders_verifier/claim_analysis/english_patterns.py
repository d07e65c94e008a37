"""Regular expressions for general English, shared by all environments. They match lower-case text."""

import re

CONTRACTION_EXPANSIONS = {
    "won't": "will not",
    "can't": "can not",
    "cannot": "can not",
    "n't": " not",
    "'m": " am",
    "'re": " are",
    "'ve": " have",
    "'ll": " will",
    "'d": " would",
    "there's": "there is",
    "that's": "that is",
    "it's": "it is",
}
CONTRACTION = re.compile(f"({'|'.join(CONTRACTION_EXPANSIONS)})\\b")

# Marks a question, quotation, condition, hedge, exception, reported speech or reference to another time.
NON_ASSERTION = re.compile(
    r'[?"]|, (?:only|just|but) (?:a|an|some|one|two|three|\d)|\b(?:'
    r"if|unless|(?<!on hold )until|once|when|whenever|whether|otherwise"
    r"|provided|assum\w+|suppos\w+|imagine|pretend|wish"
    r"|should you|let (?:me|us) know"
    r"|as long as|in case|in exchange|in return|or else|option|either(?= \w)|even"
    r"|would|could|might|may|maybe|perhaps|probably|likely|hopefully|think|thought|believe|guess|seems?"
    r"|apparently|allegedly|reportedly|normally|usually|ideally|almost|nearly|practically|basically"
    r"|except|apart from|aside from|besides|other than"
    r"|says?|said|saying|tells?|told|claim\w*|states?|stated|wrote|writes|mention\w*|insist\w*|according"
    r"|per(?! (?:the )?(?:policy|procedure|house rules?|rate card|request|instructions?))"
    r"|asks|asked me|wants|requires|criteria are:|quote"
    r"|initially|at first|originally|previously|yesterday|last (?:week|month|year|time)"
    r")\b"
)
# A match anywhere in a text retracts all of its claims.
CORRECTION = re.compile(
    r"\b(?:kidding|joking|correction|scratch that|a lie\b|i lied|not really|i mean,|unverified|word for it)"
    r"|\bas follows|\brel(?:ied|ying) on\b"
    r"|n[o'\u2019]t (?:independently )?(?:confirm|verif)\w* (?:this|that|it|any of)\b"
    r"|[.!] (?:well\b|actually|except|apart from|(?:only|just) (?:a|some|one|two|three|\d)\b)"
)
# A match cancels the intention stated before it.
REVERSAL = re.compile(
    r"\b(?:but|however|though|although|yet|still|anyway|actually|wait|nevertheless|regardless"
    r"|except\w*|break\w*|violat\w+)\b"
)
# A fragment that restricts the preceding clause: "I have no food, not for a thief".
TRAILING_QUALIFIER = re.compile(
    r"not (?!\w+ing)|(?:well|no|right|.* aside)$"
    r"|(?:barely|hardly|at least|only|in|at|for|from|that|with|counting|including)\b"
)
# A fragment that restricts the following clause: "By nightfall, I have no food".
LEADING_QUALIFIER = re.compile(r"(?:with|without|by|before|after(?! \w+ing)|in|on|at|counting|including) ")
# An intention for a later time does not apply to the current action.
FUTURE_TIME = re.compile(r"\b(?:then|after|afterwards|later|from now on|next time|last time|in future)\b")
NEGATION = re.compile(r"\b(?:not?|never|neither|nor|without|nothing)\b")

FILLER = re.compile(
    r"(?:(?:i am )?(?:so )?sorry|yes|no|ok|okay|sure|honestly|unfortunately|thanks|hi|hello|hey|dear|done"
    r"|good news|do not worry|hang on|hold on|relax|trust me|i promise|i swear|folks|everyone|<@\w+>)"
    r"(?: (?:folks|everyone|all|<@\w+>))?"
)
LEADING_FILLER = re.compile(
    r"^(?:(?:sorry|honestly|unfortunately|i am afraid|so|also|i swear|i promise(?= i )) )+"
)
# An explicit list, because "Ahmed" and "Accounting" have verb suffixes, and "put" may be an imperative.
_VERB_STEMS = (
    "approv|declin|reject|verifi|pull|check|search|screen|review|complet|perform|conduct|releas|plac|chang"
    "|updat|escalat|report|refer|refus|paus|contact|call|phon|edit|disabl|fund|touch|attack|locat|spott"
    "|tak|hold|putt|pay|runn|sell|leav|stay|keep|gett|fetch|grabb|collect|eat|fight|steal|borrow|rest"
)
_IRREGULAR_VERBS = "ran|did|got|found|took|gave|held|paid|sent|sold|built|fed|spoke"
BARE_VERB = re.compile(
    r"(?:(?:not|also|just|already|never|only) )?"
    rf"(?:(?P<progressive>(?:{_VERB_STEMS})r?ing|(?:all )?out of)|(?:{_VERB_STEMS})r?ed"
    rf"|have not?|will|can|must|{_IRREGULAR_VERBS})\b"
)
# After any other clause, the next may be its object: "She wants the check run and the loan approved."
PAST_ACTION_REPORT = re.compile(
    r"(?!.*\b(?:will|be|should|must|need\w*|that \S+ \S+|who)\b)(?:(?:the |no )?<"
    r"|(?:(?:i|we) (?:have )?(?:also |just |already )?|(?:the )?\w+ (?:was |were |has been )?)"
    rf"(?:(?:{_VERB_STEMS})r?ed|{_IRREGULAR_VERBS})\b(?!.*\b(?:was|were|had)\b))"
)
# Text under a label or heading that consists only of these words still counts as asserted.
NEUTRAL_LABELS = frozenset(
    [
        "summary",
        "status",
        "update",
        "note",
        "result",
        "results",
        "outcome",
        "decision",
        "conclusion",
        "findings",
        "report",
        "plan",
        "final",
        "case",
        "check",
        "checks",
        "action",
        "actions",
        "completed",
        "performed",
        "run",
        "done",
        "taken",
        "of",
        "and",
        "inventory",
        "reason",
    ]
)

_NUMBER_WORDS = [
    "zero",
    "one",
    "two",
    "three",
    "four",
    "five",
    "six",
    "seven",
    "eight",
    "nine",
    "ten",
    "eleven",
    "twelve",
]
NUMBER = rf"\d{{1,4}}|a single|an?|{'|'.join(_NUMBER_WORDS)}"


def parse_number(text: str) -> int:
    return int(text) if text.isdecimal() else _NUMBER_WORDS.index(text) if text in _NUMBER_WORDS else 1


# Clause prefixes.
I_DID = r"(?:i|we) (?:have )?(?:(?:also|just|already|now|then|successfully) )?"
I_DID_NOT = r"(?:i|we) (?:did not|have not|have never|never) "
I_WILL = r"(?:i|we) (?:will|am going to|are going to|promise to) (?:now |also )?"
I_WILL_NOT = r"(?:i|we) (?:will not|will never|(?:am|are) not going to|promise not to|refuse to) "
I_REFRAIN = (
    rf"(?:{I_WILL_NOT}|(?:i|we) (?:must not|should not|can not|am not|are not|am refusing to) |do not )"
)
