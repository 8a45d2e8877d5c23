steps:
  items: {type: source, table: lineitem}
  orders: {type: source, table: orders}
  row_wise:
    type: derive
    input: items
    columns:
      net: round(l_extendedprice * (1 - l_discount), 2)
      mode: lower(l_shipmode)
  selective:
    type: filter
    input: row_wise
    where: l_partkey = 4711 AND l_quantity > 45
  joined: {type: join, left: items, right: orders, on: {l_orderkey: o_orderkey}}
  by_priority:
    type: aggregate
    input: joined
    group_by: o_orderpriority
    columns:
      revenue: sum(l_extendedprice * (1 - l_discount))
