"""The method of a pasted recipe or procedure, without its introduction, ingredients and closing notes."""

import re

from timespot.core.errors import TimespotError

_METHOD = (
    r"(?:cooking |recipe |step.by.step )?(?:steps|instructions?|directions?|method|pr[eé]paration|procedure)"
    r"|how to (?:make|cook|do|prepare)[\w ]{0,40}|zubereitung|anleitung|étapes|preparación|elaboración|instrucciones"
    r"|preparazione|procedimento|modo de preparo|bereiding|приготовление|做法|步骤|作り方"
)
_INGREDIENTS = r"ingr[eé]di[eë]nt(?:s|es|i|en)|(?:what )?you(?:.ll| will)? need|zutaten|ингредиенты|用料|材料"
_CLOSING = r"(?:recipe |cook.s |chef.s |top )?(?:notes?|tips?|nutrition\w*(?: facts| info\w*)?|reviews|comments|video)"
_SECTION = re.compile(
    rf"(?i)[\s#*_=]*+(?:(?P<method>{_METHOD})|(?P<ingredients>{_INGREDIENTS})|(?P<closing>{_CLOSING}))"
    r"(?: (?:for|für|pour|para|per) [\w ]{1,30}| ?\([^()]{0,40}\))?[\s#*_=:：]*+"
)
_RUN_IN = re.compile(rf"(?im)(?:^|(?<=\. ))((?:{_METHOD}|{_INGREDIENTS}) ?[:：]) *(?=\S)")
_AMOUNT = re.compile(r"[\W_]*+(?:[¼½¾⅓⅔⅛]|\d++(?:[/.,–-]\d++)?+ ?(?:[a-z¼½¾⅓⅔⅛]|\d/)).*(?<![.!])")
_PART = re.compile(r"##+ .*|[^:]*:")
_FIRST = re.compile(r"(?i)[\s#*]*+(?:1[.)](?!\d)|step 1\b)")


def recipe_method(text: str, source: str) -> tuple[list[str], list[str]]:
    """Its lines, and all the others. Any other list is all method."""
    lines = _RUN_IN.sub(r"\n\1\n", text).splitlines()
    opened = [(found := _SECTION.fullmatch(line)) and found.lastgroup for line in lines]
    wanted = next((kind for kind in ("method", "ingredients") if kind in opened), None)
    if "ingredients" not in opened and wanted and _are_steps(lines[: opened.index(wanted)]):
        return lines, []
    kept, others, section = list[str](), list[str](), None
    for line, kind in zip(lines, opened, strict=True):
        section = kind or section
        (kept if not wanted or (section == wanted and not kind) else others).append(line)
    first = 0 if wanted == "method" else _after_ingredients([line.strip() for line in kept], bool(wanted))
    if wanted == "ingredients" and not first:
        raise TimespotError(f"{source}: its steps cannot be told from its ingredients.", "Put 'Method' above them.")
    return kept[first:], others + kept[:first]


def _are_steps(lines: list[str]) -> bool:
    """Whether what comes before a method is a procedure's earlier part, which is numbered or has a heading."""
    is_part = any(_FIRST.match(line) or _PART.fullmatch(line.strip()) for line in lines)
    return is_part and not any(map(_AMOUNT.fullmatch, lines))


def _after_ingredients(lines: list[str], are_headed: bool) -> int:
    """At step 1, the first sentence, or the gap after the last amount. With no heading, most must be amounts."""
    amounts = [n for n, line in enumerate(lines) if _AMOUNT.fullmatch(line)] or [0]
    written = [n for n, line in enumerate(lines) if line]
    later = [n for n in written[1:] if n > amounts[0]]
    gaps = {n for n in later if n > amounts[-1] and not lines[n - 1] and all(lines[max(0, n - 3) : n - 1])}
    sentences = (n for n in later if n in gaps or lines[n].endswith((".", "!", "。")))
    first = [*(n for n in later if _FIRST.match(lines[n])), *sentences, 0][0]
    listed, rest = sum(n < first for n in amounts), "\n".join(lines[first:]).strip()
    is_set_apart = first in gaps or _FIRST.match(rest) or listed > 2  # a step may begin with an amount too
    are_mostly_amounts = listed > 1 and 2 * listed >= sum(amounts[0] <= n < first for n in written)
    return first if are_headed or (is_set_apart and are_mostly_amounts and re.search(r"\n|\. ", rest)) else 0
