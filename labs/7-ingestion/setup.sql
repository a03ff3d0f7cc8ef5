-- A synthetic warehouse whose tables are fed every six hours. Three things go wrong during the month.

CREATE SCHEMA sales OPTIONS (description = 'Synthetic tables, fed on the lab clock');
CREATE SCHEMA marketing OPTIONS (description = 'Synthetic tables, fed on the lab clock');
CREATE SCHEMA monitoring OPTIONS (description = 'For your views and history');
CREATE SCHEMA feeds OPTIONS (description = 'What feeds the other datasets. Reading it spoils the lab.');

CREATE TABLE feeds.receipts (table_id STRING, delivered_at TIMESTAMP, row_count INT64);

FOR feed IN (
  SELECT name FROM UNNEST(SPLIT('sales.orders,sales.payments,sales.shipments,sales.refunds,sales.customers,marketing.clicks,marketing.emails')) AS name
) DO
  EXECUTE IMMEDIATE FORMAT('CREATE TABLE %s (id INT64, received_at TIMESTAMP, region STRING, amount FLOAT64)', feed.name);
END FOR;

CREATE VIEW sales.large_orders AS SELECT * FROM sales.orders WHERE amount > 200;

CREATE PROCEDURE feeds.fill(name STRING, usual_rows INT64)
BEGIN
  EXECUTE IMMEDIATE FORMAT("""
    INSERT %s
    SELECT
      UNIX_SECONDS(CURRENT_TIMESTAMP()) * 100 + n, CURRENT_TIMESTAMP(),
      ['Selangor', 'Johor', 'Penang', 'Sabah'][OFFSET(MOD(n * n, 7) & 3)], MOD(n * 7919 + UNIX_DATE(CURRENT_DATE()), 25000) / 100
    FROM UNNEST(GENERATE_ARRAY(1, %d)) AS n""",
    name,
    CAST(usual_rows * {{size}} * (1 + MOD(ABS(FARM_FINGERPRINT(FORMAT('%t%s{{seed}}', CURRENT_TIMESTAMP(), name))), 50) / 100) AS INT64)
  );
  IF name = 'sales.orders' THEN
    INSERT feeds.receipts VALUES ('orders', CURRENT_TIMESTAMP(), @@row_count);
  END IF;
END;

CREATE PROCEDURE feeds.deliver()
BEGIN
  DECLARE day INT64 DEFAULT DATE_DIFF(CURRENT_DATE(), '2024-03-01', DAY) + 1;
  DECLARE hour INT64 DEFAULT EXTRACT(HOUR FROM CURRENT_TIMESTAMP());
  DECLARE stalled STRING DEFAULT IF(day BETWEEN 12 AND 14, ['shipments', 'payments'][OFFSET(MOD({{seed}}, 2))], '');
  DECLARE rebuilt STRING DEFAULT ['sales.refunds', 'sales.shipments'][OFFSET(MOD({{seed}}, 2))];
  IF day = 20 AND hour = 6 THEN
    EXECUTE IMMEDIATE FORMAT('DROP TABLE %s', rebuilt);
    EXECUTE IMMEDIATE FORMAT('CREATE TABLE %s LIKE sales.orders', rebuilt);
  END IF;
  IF day = 30 AND hour = 18 THEN
    DELETE sales.orders WHERE region = 'Johor' AND received_at < '2024-03-25';
  END IF;
  CALL feeds.fill('sales.orders', 400);
  CALL feeds.fill('sales.refunds', 30);
  CALL feeds.fill('marketing.clicks', 900);
  IF stalled != 'payments' THEN CALL feeds.fill('sales.payments', 350); END IF;
  IF stalled != 'shipments' THEN CALL feeds.fill('sales.shipments', 300); END IF;
  IF hour = 18 OR day = 1 AND hour = 9 THEN
    CALL feeds.fill('sales.customers', 80);
    CALL feeds.fill('marketing.emails', 500);
  END IF;
END;

CALL feeds.deliver();
