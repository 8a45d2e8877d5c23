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
    type: sql
    after: [orders, customers]
    sql: |
      CREATE SCHEMA IF NOT EXISTS mart;
      CREATE OR REPLACE TABLE mart.revenue AS
      SELECT c.address.country, count(*) AS orders, round(sum(o.amount), 2) AS revenue
      FROM raw.orders AS o
      JOIN raw.customers AS c ON c.id = o.customer_id
      WHERE o.status = {{ params.status }}
      GROUP BY c.address.country
