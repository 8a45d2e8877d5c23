description: Revenue by country.

parameters:
  status: {type: string, default: paid}

steps:
  orders: {type: source, table: raw.orders}
  customers: {type: source, table: raw.customers}

  wanted:
    type: filter
    input: orders
    where: status = {{ params.status }}

  named:
    type: join
    left: wanted
    right: customers
    on: {customer_id: id}

  by_country:
    type: aggregate
    input: named
    group_by: [address.country]
    columns:
      orders: count(*)
      revenue: round(sum(amount), 2)

  out:
    type: sink
    input: by_country
    to: {table: mart.revenue, mode: overwrite}
