"""The English of queries whose answers are computed: counts, statistics, differences, ratios and shares."""

from tablet.sql.english.amounts import better, extreme, superlative
from tablet.sql.english.grammar import listed
from tablet.sql.english.speaker import Rows, Sentence, Speaker
from tablet.sql.english.terms import Term
from tablet.sql.roles import MEASURE
from tablet.sql.tree import Node, Selection

_DECREASE = "Give a decrease as a negative number."


def of_count(say: Speaker, what: Node, rows: Rows) -> Sentence:
    if what.op == "distinct":
        kinds = f"different {say.term(what.args[0]).names}"
        questions = [f"how many {kinds} {verb} {rows.among}?" for verb in ("are there", "appear")]
        statement = "there are ", f" {kinds} {rows.among}"
        return Sentence(f"the number of {kinds} {rows.among}", "", questions, statement=statement)
    if rows.all:
        verb, rest = ("have", "rows, not counting the header") if rows.noun == "row" else ("list", rows.nouns)
        question = f"how many {rows.nouns} does the table {verb}{rest.removeprefix(rows.nouns)}?"
        statement = f"the table {'has' if verb == 'have' else 'lists'} ", f" {rest}"
        return Sentence(f"the number of {rows.nouns} in the table", "", [question], statement=statement)
    if rows.whole:
        return Sentence(f"the number of rows for {rows.whole}", "", [f"how many rows are there for {rows.whole}?"])
    counted, verbs = rows.phrase(before=""), rows.verbs(True)
    predicate = f"{rows.kind(True)} {verbs or 'are listed'}"
    questions = [*[f"how many {predicate}?"] * 4, f"count the {counted}."]
    return Sentence(f"the number of {counted}", "", questions, statement=("exactly ", f" {predicate}"))


def of_statistic(say: Speaker, selection: Selection, what: Node, inline: bool) -> Sentence:
    where, inner = selection.where, what.args[0]
    term, computed = say.term(inner), what.op in ("sum", "avg")
    if where and what.op == "max" and where.sql == f"{inner.sql} < (select {what.sql} from w)":
        say.notes.append("Count equal values once.")
        return Sentence(superlative(term, True, 2, owned=False))
    rows, phrase = say.rows(where), say.value(what)
    if rows.all and inner.op != "slot" and not computed:
        place = f"{'for' if say.scene.things and rows.noun != 'row' else 'in'} any one {rows.noun}"
    elif rows.all:
        place = say.choose((f"across all {rows.nouns}", f"over all {rows.nouns}" if computed else "in the table"))
    elif len(rows.names) == 2 and not computed:
        degree = better(term._replace(counted=""), what.op == "max").split()[1]
        return Sentence(f"the {degree} of the {term.names} {say.scene.at} {rows.whole}")
    else:
        at = say.scene.at if rows.names else "for"
        place = f"{at} {rows.phrase()}" if computed else rows.among
    if inner.op != "slot" and not inline and not rows.all:
        return Sentence(phrase, place, computed=computed)
    questions = []
    if what.op == "sum" and inner.op == "slot":
        added = term.counted + term.tail if term.counted else term.names
        questions = [f"what is {phrase} {place}?", f"add up the {added} {place}."]
        if term.had and say.scene.things and rows.noun != "row":
            owners = f"all the {rows.nouns}" if rows.all else rows.phrase()
            questions[1] = f"in total, how many {term.counted}{term.tail} do {owners} have?"
    return Sentence(f"{phrase} {place}", "", questions, computed)


def of_arithmetic(say: Speaker, node: Node, plain: bool) -> Sentence:
    """`plain` allows wordings that say which operand is the larger."""
    if node.op == "/":
        return _of_quotient(say, node.args[0], node.args[1], plain)
    absolute = node.op == "abs" and node.args[0].op == "-"
    if node.op == "+" or absolute:
        both = _both(say, node.args[0].args if absolute else node.terms)
        if absolute:
            return Sentence(f"the absolute difference between {both}", computed=True)
        questions = [f"what is the sum of {both}?", f"add up {both}."]
        term, ends = _compared(say, *node.args)
        if term and term.had and say.scene.things:
            questions = [f"how many {term.counted}{term.tail} do {listed(ends)} have together?"]
        return Sentence(f"the sum of {both}", "", questions, True)
    if node.op != "-":
        return Sentence(say.value(node), computed=True)
    larger, smaller = node.args
    if term := _extremes(say, larger, smaller):
        low = superlative(term, False, owned=False)
        return Sentence(f"the difference between the {extreme(term, True)} and {low}", computed=True)
    if say.is_later(larger, smaller):
        return _of_change(say, "change", larger, smaller)
    phrase, at = say.value(node), say.scene.at
    if not plain or larger.op in ("+", "-"):
        return Sentence(phrase, computed=True)
    term, ends = _compared(say, larger, smaller)
    high, low = say.value(larger), _as_that(say, smaller, larger)
    questions, statement = [f"by how much does {high} exceed {low}?"], (f"{high} exceeds {low} by ", "")
    if counts := _counted(say, larger, smaller):
        questions = [f"how many more {counts[0].nouns} have {counts[0].have} than have {counts[1].have}?"]
    elif term and term.had and say.scene.things:
        questions = [f"how many more {term.counted} does {ends[0]} have than {ends[1]}{term.tail}?"]
        statement = f"{ends[0]} has ", f" more {term.counted} than {ends[1]}{term.tail}"
    elif term and term.role == MEASURE:
        questions += [f"how much higher is the {term.name} {at} {ends[0]} than {at} {ends[1]}?"] * 2
    return Sentence(phrase, "", questions, True, statement=statement)


def _as_that(say: Speaker, node: Node, before: Node) -> str:
    """The second operand, without naming again the column that the first has named."""
    if isinstance(node, Selection) and isinstance(before, Selection) and node.what.slots == before.what.slots != ():
        what, names = node.what, say.rows(node.where).names
        if what.op == "slot" and len(names) == 1 and not node.order and before.what.op in ("slot", "max", "min"):
            return f"that {say.scene.at} {names[0]}"
        if what.op in ("max", "min") and what.args[0].op == before.what.op == "slot" and not node.where:
            return f"the {extreme(say.term(what.args[0]), what.op == 'max')} in the table"
    return say.value(node)


def _of_change(say: Speaker, noun: str, new: Node, old: Node) -> Sentence:
    say.notes.append(_DECREASE)
    term, ends = _compared(say, new, old)
    if not term:
        return Sentence(f"the {noun} from {say.value(old)} to {say.value(new)}", computed=True)
    span, size = f"from {ends[1]} to {ends[0]}", "how much" if noun == "change" else "what percentage"
    phrase = f"the {noun} in the {term.name} {span}"
    return Sentence(phrase, "", [f"what is {phrase}?", f"by {size} did the {term.name} change {span}?"], True)


def _of_quotient(say: Speaker, above: Node, below: Node, plain: bool) -> Sentence:
    if above.op == "*" and above.args[0].sql == "100":
        part = above.args[1]
        changes = part.op == "-" and part.args[1].sql == below.sql
        sentence = _of_growth(say, part.args[0], below, plain) if changes else _of_share(say, part, below)
        return sentence._replace(computed=True, unit="%")
    if term := _extremes(say, above, below):
        top, low = superlative(term, True, owned=False), extreme(term, False)
        return Sentence(f"the ratio of {top} to the {low}", computed=True)
    term, ends = _compared(say, above, below)
    if term:
        at = say.scene.at
        return Sentence(f"the ratio of the {term.name} {at} {ends[0]} to that {at} {ends[1]}", computed=True)
    form = say.choose(("the ratio of {} to {}", "{} divided by {}"))
    return Sentence(form.format(say.value(above), say.value(below)), computed=True)


def _of_growth(say: Speaker, new: Node, old: Node, plain: bool) -> Sentence:
    if say.is_later(new, old) or not plain:
        return _of_change(say, "percentage change", new, old)
    larger, smaller = say.value(new), _as_that(say, old, new)
    question, statement = f"by what percentage does {larger} exceed {smaller}?", (f"{larger} exceeds {smaller} by ", "")
    return Sentence(f"the percentage by which {larger} exceeds {smaller}", "", [question], statement=statement)


def _of_share(say: Speaker, part: Node, whole: Node) -> Sentence:
    total = say.value(whole)
    phrase = f"{say.value(part)} as a percentage of {total}"
    if isinstance(part, Selection) and isinstance(whole, Selection) and part.where and not whole.where:
        summed = whole.what
        if summed.op == "sum" and part.what.sql in (summed.sql, summed.args[0].sql):
            source = say.rows(part.where).phrase(part.what.op == "sum")
            questions = [f"what percentage of {total} comes from {source}?"]
            return Sentence(phrase, "", questions, statement=("", f" of {total} comes from {source}"))
    return Sentence(phrase, "", [f"what is {phrase}?"])


def _both(say: Speaker, operands: tuple[Node, ...]) -> str:
    term, ends = _compared(say, *operands) if len(operands) == 2 else (None, [])
    return f"the {term.names} {say.scene.at} {listed(ends)}" if term else listed(list(map(say.value, operands)))


def _extremes(say: Speaker, high: Node, low: Node) -> Term | None:
    """The column, where the operands are its maximum and its minimum."""
    return (
        say.term(high.args[0]) if (high.op, low.op) == ("max", "min") and high.args[0].sql == low.args[0].sql else None
    )


def _compared(say: Speaker, one: Node, other: Node) -> tuple[Term | None, list[str]]:
    """The column and the two rows, where both operands are cells of one column in rows with names."""
    if isinstance(one, Selection) and isinstance(other, Selection) and one.what.op == "slot":
        names = [*say.rows(one.where).names, *say.rows(other.where).names]
        if one.what.sql == other.what.sql and len(names) == 2 and not (one.order or other.order):
            return say.term(one.what), names
    return None, []


def _counted(say: Speaker, *operands: Node) -> list[Rows]:
    """The rows that each operand counts, if each counts rows by what they have."""
    found = [say.rows(node.where) for node in operands if isinstance(node, Selection) and node.what.sql == "count(*)"]
    simple = len(found) == len(operands) and all(rows.have and not (rows.near or rows.placed) for rows in found)
    return found if simple else []
