-- The source of load.sql, for MariaDB:  mariadb shop < shop.sql
CREATE TABLE customers (
  id int PRIMARY KEY,
  name varchar(50) NOT NULL,
  city varchar(50),
  updated_at datetime NOT NULL DEFAULT current_timestamp ON UPDATE current_timestamp,
  KEY (updated_at));

CREATE TABLE orders (
  id int PRIMARY KEY,
  customer_id int NOT NULL,
  amount decimal(9,2) NOT NULL,
  ordered_at datetime NOT NULL,
  updated_at datetime NOT NULL DEFAULT current_timestamp ON UPDATE current_timestamp,
  KEY (updated_at));

INSERT INTO customers VALUES
  (1, 'Ada', 'Leeds', '2024-03-01 08:00'),
  (2, 'Bo', NULL, '2024-03-01 09:00'),
  (3, 'Cé', 'Lyon', '2024-03-01 10:00');

INSERT INTO orders VALUES
  (101, 1, 10.00, '2024-03-01 11:00', '2024-03-01 11:00'),
  (102, 2, 20.00, '2024-03-01 12:00', '2024-03-01 12:00'),
  (103, 3, 30.00, '2024-03-01 13:00', '2024-03-01 13:00'),
  (104, 3, -4.00, '2024-03-01 14:00', '2024-03-01 14:00'),
  (105, 4, 50.00, '2024-03-01 15:00', '2024-03-01 15:00');
