"""The keys of GROUP BY, as they are written."""

from collections.abc import Iterator
from itertools import combinations

from sqlglot import exp

SUBTOTALS = (exp.Rollup, exp.Cube, exp.GroupingSets)
LISTS = (exp.Group, *SUBTOTALS, exp.Tuple, exp.Paren)


def keys_of(select: exp.Select) -> list[exp.Expr]:
    """Each once, with a number or an alias replaced by what it stands for."""
    group = select.args.get("group")
    found = (meant_by(each, select) for each in _listed(group)) if group else ()
    return list({spelling(each): each for each in found}.values())


def meant_by(key: exp.Expr, select: exp.Select) -> exp.Expr:
    items = select.expressions
    is_number = isinstance(key, exp.Literal) and key.name.isdigit()
    if is_number and 0 < int(key.name) <= len(items) and not select.is_star:
        return items[int(key.name) - 1].unalias()  # type: ignore[no-any-return]
    return key


def columns_in_keys(condition: exp.Expr, keys: list[exp.Expr]) -> frozenset[int]:
    """The ids of the names in it that are part of a whole key."""
    wanted, kinds = set(map(spelling, keys)), set(map(type, keys))
    whole = (each for each in condition.walk() if type(each) in kinds and spelling(each) in wanted)
    return frozenset(id(name) for each in whole for name in each.find_all(exp.Column))


def sets_of(node: exp.Expr, keys: list[list[str]]) -> str:
    """ROLLUP or CUBE spelt out, for the engine takes no brackets inside them."""
    sizes = range(len(keys), -1, -1)
    chosen = (
        [keys[:size] for size in sizes]
        if isinstance(node, exp.Rollup)
        else [list(each) for size in sizes for each in combinations(keys, size)]
    )
    sets = (f"({', '.join(key for part in each for key in part)})" for each in chosen)
    return f"GROUPING SETS ({', '.join(sets)})"


def spelling(node: exp.Expr) -> tuple[str, ...]:
    """Alike for two that differ only in qualifiers, brackets and the case of names."""
    if isinstance(node, exp.Paren):
        return spelling(node.this)
    if isinstance(node, exp.Column):
        return (node.name.lower(),)
    name = node.name.lower() if isinstance(node, exp.Anonymous) else node.name * node.is_leaf()
    return node.key, name, *(word for each in node.iter_expressions() for word in spelling(each))


def _listed(node: exp.Expr) -> Iterator[exp.Expr]:
    for each in node.iter_expressions():
        yield from _listed(each) if isinstance(each, LISTS) else [each]
