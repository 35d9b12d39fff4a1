-- The target of load.sql, for PostgreSQL:  psql warehouse -f warehouse.sql
CREATE TABLE dim_customer (
  customer_key bigint PRIMARY KEY,
  customer_id int NOT NULL,
  name text NOT NULL,
  city text,
  valid_from timestamp NOT NULL,
  valid_to timestamp);
CREATE UNIQUE INDEX one_current_version ON dim_customer (customer_id) WHERE valid_to IS NULL;

CREATE TABLE fact_order (
  order_id int PRIMARY KEY,
  customer_key bigint NOT NULL REFERENCES dim_customer,
  amount numeric(9,2) NOT NULL,
  ordered_at timestamp NOT NULL);

CREATE TABLE rejected_order (order_id int PRIMARY KEY, amount numeric(9,2) NOT NULL, reason text NOT NULL);

CREATE TABLE watermark (loaded_until timestamp NOT NULL);
INSERT INTO watermark VALUES ('1900-01-01');

CREATE TABLE reconciliation (
  night date NOT NULL,
  measure text NOT NULL,
  in_shop numeric(18,2) NOT NULL,
  in_warehouse numeric(18,2) NOT NULL,
  PRIMARY KEY (night, measure),
  CONSTRAINT warehouse_matches_shop CHECK (in_shop = in_warehouse));
