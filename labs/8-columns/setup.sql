-- Synthetic order lines in the shape of TPC-H's lineitem, as gzipped text with a pipe between the values.

EXPORT DATA OPTIONS (
  uri = 's3://tpch/text/lineitem-*.tbl.gz', format = 'CSV', field_delimiter = '|', header = FALSE, compression = 'GZIP'
) AS
SELECT
  DIV(n, 4) + 1 AS l_orderkey, part AS l_partkey, 1 + MOD(part * 7 + n, 1000) AS l_suppkey, 1 + MOD(n, 4) AS l_linenumber,
  quantity AS l_quantity, ROUND(quantity * (900 + MOD(part, 1000) * 1.01), 2) AS l_extendedprice,
  MOD(luck, 11) / 100 AS l_discount, MOD(luck, 9) / 100 AS l_tax,
  IF(shipped > '1995-06-17', 'N', IF(MOD(luck, 2) = 0, 'A', 'R')) AS l_returnflag, IF(shipped > '1995-06-17', 'O', 'F') AS l_linestatus,
  shipped AS l_shipdate, shipped + MOD(luck, 61) - 30 AS l_commitdate, shipped + 1 + MOD(luck, 29) AS l_receiptdate,
  ['DELIVER IN PERSON', 'COLLECT COD', 'TAKE BACK RETURN', 'NONE'][OFFSET(MOD(DIV(luck, 16), 4))] AS l_shipinstruct,
  ['TRUCK', 'MAIL', 'SHIP', 'AIR', 'RAIL', 'REG AIR', 'FOB'][OFFSET(pick('mode', n, 7, 1.6))] AS l_shipmode,
  CONCAT(
    ['leave at', 'call before', 'fragile: use', 'signed for at', 'held at'][OFFSET(MOD(luck, 5))],
    [' the side door', ' the loading bay', ' reception'][OFFSET(MOD(part, 3))], ' ref ', MOD(luck, 9973)
  ) AS l_comment
FROM (
  SELECT
    n, 1 + pick('part', n, 20000, 1.5) AS part, 1 + pick('quantity', n, 50, 1) AS quantity, pick('luck', n, 1000000, 1) AS luck,
    DATE '1992-01-02' + pick('shipped', n, 2500, 1) AS shipped
  FROM UNNEST(numbers(120000)) AS n
);

CREATE SCHEMA delivery OPTIONS (description = 'What the synthetic files should hold');
CREATE TABLE delivery.manifest AS SELECT ARRAY_LENGTH(numbers(120000)) AS row_count;
