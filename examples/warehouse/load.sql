-- Loads a shop's changes from MariaDB into a warehouse in PostgreSQL:  tenon run load.sql --param night=2024-03-02
\param night
\param shop_host = 127.0.0.1
\param shop_port = 3306
\param shop_user = loader
\param warehouse_host = 127.0.0.1
\param warehouse_port = 5432
\param warehouse_user = loader

\step connect
CREATE SERVER shop FOREIGN DATA WRAPPER mysql
  OPTIONS (host :shop_host, port :shop_port, dbname 'shop', user :shop_user, password_env 'SHOP_PASSWORD');
CREATE SERVER dw FOREIGN DATA WRAPPER postgres
  OPTIONS (host :warehouse_host, port :warehouse_port, dbname 'warehouse', user :warehouse_user,
           password_env 'WAREHOUSE_PASSWORD');
CREATE SCHEMA shop;
CREATE SCHEMA dw;
IMPORT FOREIGN SCHEMA shop FROM SERVER shop INTO shop;
IMPORT FOREIGN SCHEMA public FROM SERVER dw INTO dw;

-- All that the later steps need of the shop, from one snapshot, into stored tables.
\step extract after connect
BEGIN ISOLATION LEVEL REPEATABLE READ;
CREATE TABLE since AS SELECT loaded_until - interval '1 hour' AS moment FROM dw.watermark;
CREATE TABLE changed_customers AS SELECT * FROM shop.customers WHERE updated_at > (TABLE since);
CREATE TABLE changed_orders AS
  SELECT * FROM shop.orders WHERE updated_at > (TABLE since)
  UNION SELECT * FROM shop.orders WHERE id IN (SELECT order_id FROM dw.rejected_order);
CREATE TABLE customer_ids AS SELECT id FROM shop.customers;
CREATE TABLE order_ids AS SELECT id FROM shop.orders;
CREATE TABLE shop_total AS SELECT coalesce(sum(amount), 0) AS amount FROM shop.orders;
COMMIT;

\step customers after extract
BEGIN;
CREATE TEMP TABLE versions AS
  SELECT c.* FROM changed_customers c
  LEFT JOIN dw.dim_customer d ON d.customer_id = c.id AND d.valid_to IS NULL
  WHERE (d.name, d.city) IS DISTINCT FROM (c.name, c.city);
UPDATE dw.dim_customer d SET valid_to = v.updated_at
  FROM versions v WHERE d.customer_id = v.id AND d.valid_to IS NULL;
INSERT INTO dw.dim_customer
  SELECT (SELECT coalesce(max(customer_key), 0) FROM dw.dim_customer) + row_number() OVER (ORDER BY id), id, name, city,
         CASE WHEN id IN (SELECT customer_id FROM dw.dim_customer) THEN updated_at ELSE '1900-01-01' END, NULL
  FROM versions;
UPDATE dw.dim_customer d SET valid_to = :night
  WHERE valid_to IS NULL AND NOT EXISTS (SELECT FROM customer_ids c WHERE c.id = d.customer_id);
COMMIT;

\step orders after customers
BEGIN;
CREATE TEMP TABLE checked AS
  SELECT o.*, d.customer_key,
         CASE WHEN d.customer_key IS NULL THEN 'unknown customer' WHEN o.amount < 0 THEN 'negative amount' END AS reason
  FROM changed_orders o
  LEFT JOIN dw.dim_customer d
    ON d.customer_id = o.customer_id AND d.valid_from <= o.ordered_at AND (o.ordered_at < d.valid_to OR d.valid_to IS NULL);
MERGE INTO dw.fact_order f USING checked c ON f.order_id = c.id
  WHEN MATCHED AND c.reason IS NOT NULL THEN DELETE
  WHEN MATCHED THEN UPDATE SET customer_key = c.customer_key, amount = c.amount, ordered_at = c.ordered_at
  WHEN NOT MATCHED AND c.reason IS NULL THEN INSERT VALUES (c.id, c.customer_key, c.amount, c.ordered_at);
DELETE FROM dw.fact_order f WHERE NOT EXISTS (SELECT FROM order_ids o WHERE o.id = f.order_id);
DELETE FROM dw.rejected_order;
INSERT INTO dw.rejected_order SELECT id, amount, reason FROM checked WHERE reason IS NOT NULL;
COMMIT;

-- The table's CHECK fails this step if a figure differs, and then the watermark stays.
\step reconcile after orders
BEGIN;
CREATE TEMP VIEW loaded AS SELECT amount FROM dw.fact_order UNION ALL SELECT amount FROM dw.rejected_order;
DELETE FROM dw.reconciliation WHERE night = :night;
INSERT INTO dw.reconciliation VALUES
  (:night, 'customers', (SELECT count(*) FROM customer_ids), (SELECT count(*) FROM dw.dim_customer WHERE valid_to IS NULL)),
  (:night, 'orders', (SELECT count(*) FROM order_ids), (SELECT count(*) FROM loaded)),
  (:night, 'amount', (TABLE shop_total), (SELECT coalesce(sum(amount), 0) FROM loaded));
UPDATE dw.watermark SET loaded_until = greatest(
  loaded_until, (SELECT max(updated_at) FROM changed_customers), (SELECT max(updated_at) FROM changed_orders));
COMMIT;
