"""The English of queries whose answers are cells: of some rows, of groups, or of two sets."""

from tablet.sql.english.amounts import direction, superlative
from tablet.sql.english.conditions import having
from tablet.sql.english.grammar import NUMBERS, listed
from tablet.sql.english.speaker import Picked, Rows, Sentence, Speaker, unworded
from tablet.sql.english.terms import Term, group_of
from tablet.sql.roles import MEASURE, NAME, RANK
from tablet.sql.tree import Node, Selection


def of_rows(say: Speaker, selection: Selection, several: bool, inline: bool) -> Sentence:
    where, key, top = selection.ranking
    term, rows = say.term(selection.what), say.rows(where)
    if selection.distinct:
        if several:
            return Sentence(
                f"the different {term.names} {rows.among}",
                "",
                [f"which {term.names} appear {rows.among}? Name each once."],
            )
        return Sentence(f"the only {term.name} {rows.among}", "", [f"which {term.name} appears {rows.among}?"])
    by_itself = key is not None and key.sql == selection.what.sql
    if selection.order and selection.order.op != "id" and several:
        plain = by_itself or bool(selection.limit and term.role == NAME and say.is_subject(selection.what))
        say.notes.insert(0, _in_order(say, selection.order, top, plain))
    if by_itself and selection.limit:
        best = superlative(term, top, selection.offset + 1, selection.limit, owned=False)
        if say.is_subject(selection.what) and rows.have and not (rows.near or rows.placed) and rows.noun != "row":
            return Sentence(f"{best} with {rows.have}")
        return Sentence(best, "" if rows.all else rows.among)
    picked = say.pick(selection, several)
    if rows.all and several and not selection.limit and key is selection.order:
        return Sentence(f"all the {term.names} in the table")
    if say.is_subject(selection.what) and (key or not rows.names) and not (rows.noun == "row" and inline):
        return _of_names(say, selection, rows, picked, several)
    return _of_attribute(say, selection, rows, picked, several, inline)


def _in_order(say: Speaker, key: Node, top: bool, plain: bool) -> str:
    """Unless the key is `plain`, it is named: years or rates could be sorted by themselves."""
    by = say.term(key)
    name = "" if plain else f" by {by.noun + by.tail if by.role == RANK else by.name},"
    return f"{say.choose(('Order', 'Sort'))} them{name} {direction(by, top)}."


def _of_names(say: Speaker, selection: Selection, rows: Rows, picked: Picked, several: bool) -> Sentence:
    """The answer is what the rows are called."""
    scene, (_, key, top), term = say.scene, selection.ranking, say.term(selection.what)
    has, be = ("have", "are") if several else ("has", "is")
    lead, kind, verbs = f"among {picked.among}" if picked.among else "", rows.kind(several), ""
    if len(rows.names) > 1 and key and selection.limit == 1 and (picked.have or key.op == "id"):
        verbs = f"has {picked.have}" if picked.have else _listed_first(not top, len(rows.names))
        question = f"{'who' if scene.people else 'which'} {verbs}?"
        return Sentence(f"the one that {verbs}", f"of {picked.among}", [question], statement=("", f" {verbs}"))
    if picked.have:
        count = f"{NUMBERS[selection.limit]} " if several and selection.limit else ""
        kind = count + (rows.nouns if several else rows.noun) if rows.all or rows.noun == "row" else count or "one"
        kind, verbs = ("ones" if several and kind == "one" else kind.strip()), f"{has} {picked.have}"
    elif not key:
        verbs = rows.verbs(several)
    statement = ("", f" {verbs}") if verbs and scene.things and not (rows.near or rows.other) else None
    if rows.noun == "row":
        plain = _of_attribute(say, selection, rows, picked, several, False)
        if not verbs or not scene.things or scene.noun != "row":
            return plain
        request = f"Give their {term.names}." if several else f"Give its {term.name}."
        return plain._replace(questions=[f"which {kind} {verbs}? {request}"], statement=statement)
    who = "who" if scene.people else "what"
    questions = [f"which {kind} {verbs}?" if verbs else f"{who} {be} {picked.phrase}?"] * 3
    if scene.people and picked.have and not several:
        questions += [f"who {verbs}?"] * 2
    elif scene.things and not picked.have:
        questions.append(f"name {picked.phrase}.")
    return Sentence(picked.phrase, lead, questions, statement=statement)


def _listed_first(first: bool, among: int) -> str:
    if among == 2:
        return f"comes {'earlier' if first else 'later'} in the table"
    return f"is listed {'first' if first else 'last'}"


def _of_attribute(
    say: Speaker, selection: Selection, rows: Rows, picked: Picked, several: bool, inline: bool
) -> Sentence:
    """The answer is what some rows have in a column."""
    scene, term = say.scene, say.term(selection.what)
    lead, phrase, name = (
        f"{'of' if rows.names else 'among'} {picked.among}" if picked.among else "",
        picked.phrase,
        term.names if several else term.name,
    )
    if lead and picked.have and not inline and rows.noun != "row":
        phrase = f"the {NUMBERS[selection.limit or 1] if selection.limit or not several else 'ones'} with {picked.have}"
    dated = selection.ranking[1] is not None and say.is_subject(selection.ranking[1])
    at = scene.at if rows.names and not selection.order else "in" if rows.noun == "row" and not dated else "for"
    owns = at == "for" and scene.things and group_of(term) == "attribute" and not (rows.names or " of " in name)
    noun_phrase = f"the {name} {'of' if owns or (term.name == 'heading' and at == 'in') else at} {phrase}"
    if several or inline or term.name == "label":
        return Sentence(noun_phrase, lead)
    questions, statement = [f"what is {noun_phrase}?"], None
    if group_of(term) == "person":
        questions = [f"who is {noun_phrase}?", f"who is given as the {name} {at} {phrase}?"]
    elif term.had and scene.things and rows.noun != "row" and (rows.names or picked.have):
        questions += [f"how many {term.counted} does {phrase} have{term.tail}?"] * 3
        statement = f"{phrase} has ", f" {term.counted}{term.tail}"
    elif term.counted and "listed" not in phrase:
        questions += [f"how many {term.counted}{term.tail} are listed {at} {phrase}?"] * 2
    else:
        verb = say.choose(("is given", "does the table show"))
        which = "what" if term.role == MEASURE or term.header or term.moment else "which"
        questions += [
            *questions,
            f"{say.choose(('give', 'find'))} {noun_phrase}.",
            f"{which} {name} {verb} {at} {phrase}?",
        ]
    return Sentence(noun_phrase, lead, questions, statement=statement)


def of_groups(say: Speaker, selection: Selection, group: Node, several: bool) -> Sentence:
    key, top, count = selection.order, selection.descending, selection.limit
    term, rows = say.term(group), say.rows(selection.where)
    lead, name = "" if rows.all else rows.among, term.names if several else term.name
    has, appears = ("have", "appear") if several else ("has", "appears")
    if selection.having and not key and selection.what.sql == group.sql:
        have = having(say, selection.having)
        verbs = f"{has} {have}"
        if selection.having.args[0].sql == "count(*)":
            often = f"{have.removesuffix(say.scene.nouns).removesuffix(say.scene.noun)}times"
            verbs = f"{appears} {often.replace(' one times', ' once').replace(' two times', ' twice')}"
        return _of_kinds(name, verbs, lead)
    if not key or not count or count > 10 or selection.having or selection.offset:
        raise unworded(selection)
    if selection.what.sql != group.sql:
        return _of_best_group(say, selection, key, term, lead)
    if count > 1:
        name = f"{NUMBERS[count]} {term.names}"
        say.notes.append(_in_order(say, key, top, term.role == NAME))
    if key.sql != "count(*)":
        return _of_kinds(name, f"{has} {superlative(say.term(key), top)}", lead)
    where = selection.where
    if where and where.op == "in" and where.args[0].sql == group.sql and len(where.args) == 3 and count == 1:
        pair, verbs = list(map(say.cite, where.args[1:])), f"appears {'more' if top else 'less'} often"
        return _of_kinds(name, verbs, f"of {listed(pair)}")
    often = say.choose(("most often", "in the most rows") if top else ("least often", "in the fewest rows"))
    return _of_kinds(name, f"{appears} {often}", lead)


def of_sets(say: Speaker, node: Node, several: bool) -> Sentence:
    sides = [side for side in node.args if isinstance(side, Selection) and not side.group]
    if len(sides) != 2:
        raise unworded(node)
    terms, places = [say.term(side.what) for side in sides], [_in_a_row(say.rows(side.where)) for side in sides]
    name, appears = (terms[0].names, "appear") if several else (terms[0].name, "appears")
    if terms[0] != terms[1]:
        name = "entries" if several else "entry"
        uses = (f"under {term.header}" if term.header else f"as the {term.name}" for term in terms)
        places = [f"{use} {place}".strip() for use, place in zip(uses, places, strict=True)]
    if not places[1] or not (places[0] or node.op == "except"):
        raise unworded(node)
    forms = {"union": "either {} or {}", "intersect": "both {} and {}", "except": "{} but never {}"}
    return _of_kinds(
        name, f"{appears} {forms[node.op].format(*places)}" if places[0] else f"never {appears} {places[1]}"
    )


def _of_kinds(name: str, verbs: str, lead: str = "") -> Sentence:
    return Sentence(f"the {name} that {verbs}", lead, [f"which {name} {verbs}?"])


def _of_best_group(say: Speaker, selection: Selection, key: Node, term: Term, lead: str) -> Sentence:
    """The answer is what the first group is ranked by."""
    if key.sql != selection.what.sql or selection.limit != 1:
        raise unworded(selection)
    if key.sql != "count(*)":
        best = superlative(say.term(key), selection.descending, owned=False)
        grouped = f"with the rows grouped by {term.name}"
        each = f"work out the {say.term(key).name} for each {term.name}. What is the {best.split()[1]} of these?"
        return Sentence(f"{best} for any one {term.name}", lead, [each], statement=(f"{grouped}, {best} is ", ""))
    common = f"the {'most' if selection.descending else 'least'} frequent {term.name}"
    question, statement = f"how many times does {common} appear?", (f"{common} appears ", " times")
    return Sentence(f"the number of times that {common} appears", lead, [question], statement=statement)


def _in_a_row(rows: Rows) -> str:
    if rows.whole:
        return f"in the row for {rows.whole}"
    if rows.near:
        return f"for {rows.phrase(False, 'some')}"
    return "" if rows.all else f"in {rows._replace(noun='row').phrase(False, 'a')}"
