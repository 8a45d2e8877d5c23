steps:
  items: {type: source, table: lineitem}
  shipped: {type: filter, input: items, where: l_shipdate <= DATE '1998-09-02'}
  priced:
    type: derive
    input: shipped
    columns:
      net: l_extendedprice * (1 - l_discount)
      charge: net * (1 + l_tax)
  totals:
    type: aggregate
    input: priced
    group_by: [l_returnflag, l_linestatus]
    columns:
      quantity: sum(l_quantity)
      price: sum(l_extendedprice)
      net: sum(net)
      charge: sum(charge)
      mean_quantity: avg(l_quantity)
      mean_price: avg(l_extendedprice)
      mean_discount: avg(l_discount)
      lines: count(*)
  sorted: {type: sort, input: totals, order_by: [l_returnflag, l_linestatus]}
  out: {type: sink, input: sorted, to: {table: q1, mode: overwrite}}
