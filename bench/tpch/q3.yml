steps:
  customers: {type: source, table: customer}
  orders: {type: source, table: orders}
  items: {type: source, table: lineitem}
  builders: {type: filter, input: customers, where: c_mktsegment = 'BUILDING'}
  placed: {type: filter, input: orders, where: o_orderdate < DATE '1995-03-15'}
  unshipped: {type: filter, input: items, where: l_shipdate > DATE '1995-03-15'}
  theirs: {type: join, left: builders, right: placed, on: {c_custkey: o_custkey}}
  lines: {type: join, left: theirs, right: unshipped, on: {o_orderkey: l_orderkey}}
  totals:
    type: aggregate
    input: lines
    group_by: [l_orderkey, o_orderdate, o_shippriority]
    columns:
      revenue: sum(l_extendedprice * (1 - l_discount))
  top: {type: sort, input: totals, order_by: [revenue DESC, o_orderdate], limit: 10}
  out: {type: sink, input: top, to: {table: q3, mode: overwrite}}
