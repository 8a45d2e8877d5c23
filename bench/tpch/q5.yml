steps:
  customers: {type: source, table: customer}
  orders: {type: source, table: orders}
  items: {type: source, table: lineitem}
  suppliers: {type: source, table: supplier}
  nations: {type: source, table: nation}
  regions: {type: source, table: region}
  asia: {type: filter, input: regions, where: r_name = 'ASIA'}
  of_1994:
    type: filter
    input: orders
    where: o_orderdate >= DATE '1994-01-01' AND o_orderdate < DATE '1995-01-01'
  placed: {type: join, left: customers, right: of_1994, on: {c_custkey: o_custkey}}
  lines: {type: join, left: placed, right: items, on: {o_orderkey: l_orderkey}}
  domestic:
    type: join
    left: lines
    right: suppliers
    on: {l_suppkey: s_suppkey, c_nationkey: s_nationkey}
  named: {type: join, left: domestic, right: nations, on: {s_nationkey: n_nationkey}}
  asian: {type: join, left: named, right: asia, on: {n_regionkey: r_regionkey}}
  totals:
    type: aggregate
    input: asian
    group_by: n_name
    columns:
      revenue: sum(l_extendedprice * (1 - l_discount))
  sorted: {type: sort, input: totals, order_by: revenue DESC}
  out: {type: sink, input: sorted, to: {table: q5, mode: overwrite}}
