description: Load new orders and changed products, and rebuild the revenue report.

parameters:
  status: {type: string, default: paid}

activities:
  orders:
    type: load               # Each file loads once: add one to the folder and run again.
    source: "{{ vars.landing }}/orders/*.csv"
    to: {table: raw.orders, merge_schema: true}

  customers:
    type: load
    source: "{{ vars.landing }}/customers.json"
    to: {table: raw.customers, mode: overwrite}

  products:
    type: copy               # Only new and changed rows: edit erp.db and run again.
    from: {connection: erp, table: products, watermark: updated_at}
    to: {table: raw.products, mode: merge}

  revenue:
    type: flow               # See a step's rows with: lakeway preview revenue by_country
    flow: revenue
    params: {status: "{{ params.status }}"}
    after: [orders, customers]
