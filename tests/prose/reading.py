"""Find the numbers in Markdown, and decide which of them are exempt."""

import re
from dataclasses import dataclass
from decimal import ROUND_HALF_UP, Context, Decimal

SPANS = re.compile(
    r"\\[$`]|(?P<code>(?P<ticks>`+).+?(?P=ticks))|(?P<maths>\$\$.+?\$\$|\$.+?\$)", re.DOTALL
)
NUMBER = re.compile(
    r"""(?=\.?\d)(?:
        (?:(?P<mantissa>\d+(?:\.\d+)?)\s*(?:×|\\times|\\cdot)\s*)?
        10(?:\^\{(?P<tex>[-−+]?\d+)\}|\^(?P<short>\d)|(?P<raised>⁻?[⁰¹²³⁴⁵⁶⁷⁸⁹]+))
      | (?P<digits>(?:[1-9]\d{0,2}(?:(?:,|\{,\}|\\,|[\u2009\u202f])\d{3})+(?!\d)|\d+)(?:\.\d+)?
                  |(?<![\w.])\.\d+)
        (?:[eE](?P<exponent>[-−+]?\d+))?
    )""",
    re.VERBOSE,
)
PLAIN = str.maketrans("−⁻⁰¹²³⁴⁵⁶⁷⁸⁹", "--0123456789")
# The unit of "5 to 95%" belongs to both ends.
PERCENT = re.compile(r"(?:(?:[-–]| to )[\d.]+)?(?:[ \xa0$*]|\\[, ])*(?:\\?%|per ?cent\b)")
RELATION = r"(?:[=<>]|\\(?:approx|simeq|sim|leq?|geq?|neq?|lt|gt|to)(?![a-z]))"
# In prose a minus touches its number; in maths it is a sign unless an operand precedes it.
PROSE_MINUS = re.compile(r"(?:^|[^\w%)\]$-]|(?<!\w)_)[-−–][*$]*\Z")
MATHS_MINUS = re.compile(rf"(?:[$({{\[,;&/+]|{RELATION}|\\(?:times|cdot|q?quad|[ \\]))\s*[-−]\s*\Z")
# A number stands alone when it is a whole side of a relation, or a whole argument.
ALONE_BEFORE = re.compile(rf"(?:[$,\[]|(?<!\\ln)(?<!\\log)\(|{RELATION})[\s&-]*\Z")
ALONE_AFTER = re.compile(rf"\s*(?:[$,.;&)\]~]|{RELATION}|\\(?:[,; \\%]|text|mathrm|q?quad|end))")

YEAR = r"(?:1[789]|20)\d\d[a-z]?"
LABEL = r"\d+(?:\.\d+)?"
EXEMPT = {
    "label": re.compile(
        rf"\b(?:[Cc]hapter|Figure|Table|Exercise|Question|Step)\s{LABEL}"
        rf"|\b(?:[Cc]hapter|Figure|Table|Exercise|Question|Step)s\s"
        rf"(?:{LABEL},\s)*{LABEL}(?:(?:,?\sand\s|\sto\s|–){LABEL})?"
        r"|(?:^#+ |\[)\d+\. ",
        re.MULTILINE,
    ),
    "address": re.compile(
        r"\]\((?:[^()\s]|\([^()\s]*\))+\)|(?:https?://|doi: ?|arXiv: ?)[^\s|]+|&#\w+;|</?h\d>"
        r'|\b(?:src|href|width|height)="[^"]*"'
    ),
    "citation": re.compile(
        rf"(?:\b[A-Z][^\W\d]+|et\sal\.|colleagues),?\s\(?{YEAR}(?=[);\]])"
        rf"|^(?:[-*] |\d+\. )[^\d\n]+ \({YEAR}\)\.\s[^.]+\."  # a reference's year and title
        r"|(?<=\* )\d+(?:\([\w -]+\))?: ?[A-Za-z]?\d+(?:[-–][A-Za-z]?\d+)?"  # volume and pages
        r"|\b(?:Python|NONMEM|[Vv]ersion|ISBN|PMID|CC BY|GPL|UTF)[ -]\d+(?:[.-]\d+)*"
        r"|(?<=Python 3\.\d\d) to 3\.\d+",
        re.MULTILINE,
    ),
    "name": re.compile(r"(?<![\\A-Za-z])[A-Z][A-Za-z]*\d[A-Za-z\d]*+(?!\.\d)"),
}
LIST_MARKER = re.compile(r"^[ >]*(\d+)[.)] ", re.MULTILINE)
EXEMPT_IN = {
    "prose": re.compile(r"<sub>[\d–-]+</sub>"),
    "code": re.compile(r"\b[A-Za-z_]\w*|\[-?\d\]"),
    "maths": re.compile(
        r"_\d|_\{(?:[^{}.]|\{[^{}.]*\})*\}"  # subscripts
        r"|(?<!\be)(?<!\b10)\^(?:[234]|\{(?:[234]|-1)\})"  # powers, and units such as h^{-1}
        r"|\\\\\[\w+\]"  # space between lines
    ),
}


@dataclass(frozen=True)
class Number:
    """A number as written: `shown` keeps its precision, and has any percentage divided out."""

    start: int
    end: int
    text: str
    shown: Decimal
    exempt: bool
    may_be_constant: bool

    def matches(self, value):
        """Whether `value` rounds to this number. A tie rounds away from zero."""
        # Twelve digits, or more if more are shown, drop binary noise: 2.675 is a tie.
        digits = max(12, len(self.shown.as_tuple().digits) + 2)
        exact = Decimal(f"{value:.{digits}g}")
        if not exact.is_finite():
            return False
        return exact.quantize(self.shown, ROUND_HALF_UP, Context(prec=2000)) == self.shown


def read_numbers(text):
    """Every number in `text`, in reading order."""
    exempt = [match.span() for rule in EXEMPT.values() for match in rule.finditer(text)]
    in_list = False
    for marker in LIST_MARKER.finditer(text):
        # A wrapped sentence may also put "12. " at the start of a line.
        opens_block = re.search(r"(\A|\n[ >]*\n)\Z", text[: marker.start()])
        if in_list := in_list or marker[1] == "1" or bool(opens_block):
            exempt.append(marker.span())
    numbers = []
    for kind, start, end in _spans(text):
        spans = exempt + [match.span() for match in EXEMPT_IN[kind].finditer(text, start, end)]
        matches = list(_number_matches(text, start, end, kind))
        claims = [m for m in matches if not any(a <= m.start() < b for a, b in spans)]
        symbolic = kind == "maths" and _is_symbolic(text[start:end], claims)
        for match in matches:
            before, after = (
                text[max(start, match.start() - 20) : match.start()],
                text[match.end() :],
            )
            alone = kind == "maths" and ALONE_BEFORE.search(before) and ALONE_AFTER.match(after)
            bound_at_zero = match[0] == "0" and not re.search(r"(=|approx)[\s&]*\Z", before)
            if kind == "prose" or before == "$":
                before = text[max(0, match.start() - 20) : match.start()]
            minus = MATHS_MINUS if kind == "maths" and not before.endswith("$") else PROSE_MINUS
            negative, percent = bool(minus.search(before)), PERCENT.match(after)
            shown = _decimal(match).scaleb(-2 if percent else 0)
            numbers.append(
                Number(
                    *match.span(),
                    text="-" * negative + match[0] + "%" * bool(percent),
                    shown=-shown if negative else shown,
                    exempt=match not in claims or (symbolic and (bound_at_zero or not alone)),
                    may_be_constant=kind != "prose"
                    and not percent
                    and match[0] in tuple("01" if alone else "0123456789"),
                )
            )
    return numbers


def _spans(text):
    """Split the text into prose, code and maths."""
    position = 0
    for match in SPANS.finditer(text):
        if match.lastgroup:
            yield "prose", position, match.start()
            yield match.lastgroup, *match.span()
            position = match.end()
    yield "prose", position, len(text)


def _number_matches(text, start, end, kind):
    # Outside prose a bare comma separates numbers, as in [400,600].
    if kind != "prose":
        text = re.sub(r"(?<=\d),", ";", text[:end])
    return NUMBER.finditer(text, start, end)


def _is_symbolic(formula, claims):
    """Whether a formula has symbols, and no number but 0, 1 and 2."""
    operators = r"\\(?:text|mathrm)\{[^}]*\}|\\(?:[dt]?frac|times|cdot|approx|left|right|exp)|\be\b"
    has_symbols = re.search("[A-Za-z]", re.sub(operators, "", formula))
    return bool(has_symbols) and all(claim[0] in ("0", "1", "2") for claim in claims)


def _decimal(match):
    digits = re.sub(r"[^\d.]", "", match["digits"] or match["mantissa"] or "1")
    power = match["exponent"] or match["tex"] or match["short"] or match["raised"] or "0"
    return Decimal(f"{digits}e{power.translate(PLAIN)}")
