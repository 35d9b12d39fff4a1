-- A catalog with every kind of object, for as_code_test.py.
CREATE ROLE analysts;
CREATE ROLE "Loaders" NOINHERIT BYPASSRLS;
CREATE USER ada PASSWORD 'ada-secret' CONNECTION LIMIT 3 IN ROLE analysts, "Loaders";
CREATE USER boss SUPERUSER;
ALTER ROLE ada SET search_path = shop, public;
ALTER ROLE ada SET timezone = 'Europe/Oslo';
ALTER ROLE analysts SET max_statement_timeout = '1min';
CREATE SCHEMA shop AUTHORIZATION ada;
CREATE SCHEMA company;
CREATE SCHEMA "odd; 'schema'";
CREATE COLLATION shop.blind (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
CREATE TYPE shop.mood AS ENUM ('sad', 'it''s fine');
ALTER TYPE shop.mood ADD VALUE 'so so' AFTER 'sad';
CREATE TYPE spot AS (x float8, moods shop.mood[], label varchar(3));
CREATE TYPE a_route AS (start spot, stops spot[]);
CREATE SEQUENCE shop.tickets AS smallint INCREMENT BY -2 MINVALUE -90 START WITH -4 CYCLE;
CREATE TABLE shop.teams (
  id serial PRIMARY KEY, name varchar(20) COLLATE "de-x-icu" NOT NULL UNIQUE, tags text[], nick text COLLATE shop.blind,
  mood shop.mood DEFAULT 'sad', home spot, made timestamptz(3) DEFAULT now(), wait interval day to second(2));
SET search_path = shop;
CREATE TABLE folk (
  id bigint GENERATED ALWAYS AS IDENTITY (START WITH 10), "Team" int REFERENCES teams ON DELETE SET NULL,
  boss bigint, name text CHECK (name <> '' -- not empty
  ), pay numeric(9,2), yearly numeric GENERATED ALWAYS AS (pay * 12) STORED, ticket int DEFAULT nextval('tickets'),
  is_sad bool, PRIMARY KEY (id), FOREIGN KEY (boss) REFERENCES folk MATCH FULL ON UPDATE CASCADE)
  WITH (autovacuum_enabled = false);
ALTER TABLE folk ALTER is_sad SET DEFAULT 'sad'::mood = 'sad' AND true;
CREATE UNIQUE INDEX by_name ON folk (lower(name), (pay + 1)) WHERE pay > 0;
CREATE INDEX ON folk (boss, "Team");
CREATE VIEW rich (who) AS SELECT name, pay FROM folk WHERE pay > 100 WITH LOCAL CHECK OPTION;
RESET search_path;
ALTER TABLE shop.folk RENAME TO people;
ALTER TABLE shop.people RENAME pay TO wage;
CREATE TABLE company.notes (team shop.teams, "a ""note""" text);
CREATE TABLE "odd; 'schema'".nothing ();
CREATE SERVER company FOREIGN DATA WRAPPER sqlite OPTIONS (path 'company.db');
CREATE SERVER dw FOREIGN DATA WRAPPER postgres OPTIONS (host '127.0.0.1', port '1', user 'etl', password 'dw-secret');
CREATE SERVER old FOREIGN DATA WRAPPER odbc OPTIONS (connection 'DSN=old;PWD=odbc-secret');
CREATE SERVER crm FOREIGN DATA WRAPPER rest OPTIONS (url 'http://127.0.0.1:1/api/', token 'crm-secret');
CREATE SERVER here FOREIGN DATA WRAPPER files OPTIONS (path 'data/');
CREATE USER MAPPING FOR ada SERVER dw OPTIONS (user 'ada', password 'mapped-secret');
CREATE USER MAPPING FOR PUBLIC SERVER dw OPTIONS (user 'guest', password_env 'GUEST');
IMPORT FOREIGN SCHEMA main FROM SERVER company INTO company;
CREATE FOREIGN TABLE facts (id int NOT NULL, at date) SERVER dw OPTIONS (table_name 'f');
CREATE FOREIGN TABLE deals () SERVER crm OPTIONS (path 'deals');
CREATE FOREIGN TABLE crew (who text, unit int) SERVER files OPTIONS (path 'emp.csv');
CREATE VIEW z_staff AS SELECT name, dname FROM company.emp JOIN 'dept.csv' USING (deptno); -- of two sources
CREATE VIEW prices WITH (directory = 'data') AS SELECT *, 'https://example.com/?q=1' AS link FROM 'prices.csv';
CREATE RECURSIVE VIEW upto (n) AS SELECT 1 UNION ALL SELECT n + 1 FROM upto WHERE n < 3;
CREATE MATERIALIZED VIEW kept WITH (refresh_every = '5 min', watermark = 'empno', key = 'empno') AS TABLE company.emp;
CREATE MATERIALIZED VIEW m_empty AS TABLE z_staff WITH NO DATA;
CREATE INDEX ON kept (name);
CREATE VIEW a_count AS SELECT count(*) AS n FROM kept;
ALTER TABLE shop.teams OWNER TO ada;
ALTER VIEW shop.rich OWNER TO boss;
ALTER FOREIGN TABLE crew OWNER TO ada;
ALTER MATERIALIZED VIEW kept OWNER TO ada;
REVOKE USAGE ON SCHEMA public FROM PUBLIC;
REVOKE TRUNCATE ON shop.teams FROM ada;
GRANT CREATE ON DATABASE tenon TO "Loaders";
GRANT ALL ON SCHEMA public, shop, company TO analysts;
GRANT SELECT ON company.emp, z_staff TO analysts;
GRANT SELECT (name, "Team"), UPDATE (name), DELETE ON shop.people TO PUBLIC;
GRANT USAGE ON SEQUENCE shop.tickets, shop.folk_id_seq TO "Loaders";
ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO boss;
ALTER DEFAULT PRIVILEGES FOR ROLE ada IN SCHEMA shop GRANT USAGE ON SEQUENCES TO PUBLIC;
ALTER DEFAULT PRIVILEGES FOR ROLE ada GRANT USAGE ON SCHEMAS TO analysts;
ALTER TABLE shop.people ENABLE ROW LEVEL SECURITY, FORCE ROW LEVEL SECURITY;
ALTER TABLE company.emp ENABLE ROW LEVEL SECURITY;
CREATE POLICY own ON company.emp TO analysts USING (lower(name) = current_user);
CREATE POLICY "of a team" ON shop.people AS RESTRICTIVE FOR UPDATE TO ada, boss
  USING ("Team" IN (SELECT id FROM shop.teams WHERE mood <> 'sad')) WITH CHECK (wage < 1000);
COMMENT ON DATABASE tenon IS 'All of it';
COMMENT ON SCHEMA shop IS 'It''s a shop;
on two lines';
COMMENT ON TABLE shop.people IS 'People';
COMMENT ON COLUMN shop.people."Team" IS 'Their team';
COMMENT ON COLUMN company.emp.name IS 'In full';
COMMENT ON COLUMN shop.rich.who IS 'The name';
COMMENT ON VIEW shop.rich IS 'Over 100';
COMMENT ON MATERIALIZED VIEW kept IS 'A copy';
COMMENT ON FOREIGN TABLE crew IS 'A file';
COMMENT ON SEQUENCE shop.tickets IS 'Down';
COMMENT ON INDEX shop.by_name IS 'Unique';
COMMENT ON CONSTRAINT teams_pkey ON shop.teams IS 'The key';
COMMENT ON POLICY own ON company.emp IS 'By name';
COMMENT ON TYPE shop.mood IS 'Moods';
COMMENT ON COLLATION shop.blind IS 'To case';
COMMENT ON SERVER dw IS 'The warehouse';
COMMENT ON ROLE ada IS 'An analyst';
CALL tenon.create_rule('nightly', 'named', 'company.emp', 'name <> ''''', 0.95);
CALL tenon.create_rule('nightly', 'priced', 'prices.csv', 'price > 0', directory => 'data');
