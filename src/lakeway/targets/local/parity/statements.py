"""The statements that the engine runs: queries, UPDATE, DELETE and MERGE."""

from sqlglot import exp

from lakeway.sql.parsing import Printer, parse, too_deep
from lakeway.targets.local.parity import probes
from lakeway.targets.local.parity.queries import Queries
from lakeway.targets.local.parity.scope import Column, Columns, Relation, Scope
from lakeway.targets.local.parity.value import Facts, Value, refusal


def restated(sql: str, *, reads_rows: bool = True) -> str:
    """Its tables are paths, as the rewrite leaves them."""
    queries, tree = Queries(_at_its_path), parse(sql)
    if reads_rows and Value(sql).is_random:
        for clause in tree.find_all(exp.With):
            _require_read_once(clause)

    def walked() -> str:
        is_change = isinstance(tree, exp.Merge | exp.Update | exp.Delete)
        return _change(queries, tree) if is_change else queries.query(tree, Scope()).sql

    try:
        sql = walked()
        return walked() if queries.walk.pinned else sql  # It met them after it had written them.
    except RecursionError:
        raise too_deep() from None


def _require_read_once(clause: exp.With) -> None:
    """The engine works a named query out anew for each use, and Spark a random one only once."""

    def names_in(node: exp.Expr) -> list[str]:
        return [each.name.lower() for each in node.find_all(exp.Table) if not each.db]

    random, uses = set[str](), names_in(clause.parent or clause)
    for each in clause.expressions:
        calls = "".join(f" {call.name}(" for call in each.find_all(exp.Anonymous))
        if Value(calls).is_random or random.intersection(names_in(each)):
            random.add(each.alias.lower())
            if uses.count(each.alias.lower()) > 1:
                raise refusal(f"reading the random {each.alias} twice", "Store it in a table.")


def _at_its_path(table: exp.Table) -> Columns:
    printer = Printer()
    source = f"{'.'.join(map(printer.sql, table.parts))} {printer.sql(table, 'version')}"
    return Column.all_in(probes.schema_at(source, table.name), lambda _: Facts())


def _change(queries: Queries, node: exp.Expr) -> str:
    scope = Scope()
    target = queries.sources.of(node.this, node.this, scope)
    parts, both = [(node.this, target.sql)], target
    if isinstance(node, exp.Merge):
        source = queries.sources.of(node.args["using"], node.args["using"], scope)
        parts.append((node.args["using"], source.sql))
        both = Relation(
            "", lambda: target.columns and source.columns and [*target.columns, *source.columns]
        )

    def visit(expressions: list[exp.Expr | None], rows: Relation) -> None:
        parts.extend((e, queries.walk.value(e, scope.over(rows)).sql) for e in expressions if e)

    where = node.args.get("where")
    visit(
        [
            node.args.get("on"),
            where and where.this,
            *(each.expression for each in node.expressions),
        ],
        both,
    )
    for when in node.args["whens"].expressions if isinstance(node, exp.Merge) else ():
        action = when.args["then"]
        rows = both if when.args.get("matched") else target if when.args.get("source") else source
        inserted = action.expression.expressions if isinstance(action, exp.Insert) else []
        visit(
            [when.args.get("condition"), *inserted, *(e.expression for e in action.expressions)],
            rows,
        )
    return queries.walk.printer.with_parts(node, parts)
