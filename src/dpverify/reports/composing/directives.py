"""Tells `dpverify check`, in comments, what a printed step was proved from."""

from collections.abc import Sequence

from dpverify.core import formula as f
from dpverify.core import inputs
from dpverify.core.formula import Formula
from dpverify.core.typeset import Symbols
from dpverify.core.typeset.symbols import reading
from dpverify.proofs.derivation import Context


def directives(
    chain: Formula, given: Sequence[Formula], context: Context, symbols: Symbols
) -> list[str]:
    """They stand alone, so that a display can be pasted anywhere. `given` is the step's own."""
    extra = [context.expand(condition) for condition in given]
    conditions = [*context.about([context.expand(chain), *extra]), *extra]
    defined = (inputs.spelling(name, context.definitions) for name in chain.names)
    lets = [
        f.relate(f.name(x), "==", context.definitions[x])
        for x in defined
        if x in context.definitions
    ]
    formulas = [chain, *conditions, *lets]
    names = {name: reading(symbols[name]) for name in f.names_in(*formulas)}
    tuples = any(x.args[1].kind == "tuple" for x in lets)
    if tuples or not all(names.values()) or any(x.is_indexed for x in formulas):
        return ["skip"]
    as_read = {name: f.name(read) for name, read in names.items() if read}
    integers = [f.name(name) for name in context.integers if name in names]
    found = ["forget"]
    for word, facts in (("integer", integers), ("given", conditions), ("let", lets)):
        texts = dict.fromkeys(str(fact.substitute(as_read)).replace("==", "=") for fact in facts)
        found += [f"{word} {'; '.join(texts)}"] * bool(texts)
    return [*found, "check"]
