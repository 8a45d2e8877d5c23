-- `lakeway init` builds erp.db from this.
CREATE TABLE products (id INTEGER PRIMARY KEY, name TEXT, price DECIMAL(8, 2), updated_at DATETIME);
INSERT INTO products VALUES
  (1, 'Kayak', 899.00, '2026-03-01 08:00:00'),
  (2, 'Paddle', 79.50, '2026-03-01 08:00:00'),
  (3, 'Dry bag', 24.90, '2026-03-02 14:30:00');
