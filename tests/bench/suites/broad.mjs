// Everyday work on a million rows. An entry is its GoogleSQL, and DuckDB's text where that differs:
// `null` where DuckDB-Wasm would have to download an extension.

import { eventTables } from "./events-data.mjs";

const QUERIES = {
  "group: 10 strings": "SELECT browser, COUNT(*), AVG(latency) FROM logs GROUP BY 1 ORDER BY 1",
  "group: 1,500 integers": "SELECT store, SUM(price * quantity), MAX(day) FROM sales GROUP BY 1 ORDER BY 1",
  "group: sparse integers": "SELECT user_id, COUNT(*) n, SUM(bytes) s FROM logs GROUP BY 1 ORDER BY n DESC, s LIMIT 20",
  "group: 20,000 strings": "SELECT sku, SUM(quantity) q FROM sales GROUP BY 1 ORDER BY q DESC, sku LIMIT 20",
  "group: a million strings": "SELECT url, COUNT(*) n FROM logs GROUP BY 1 ORDER BY n DESC, url LIMIT 10",
  "group: pairs": "SELECT country, browser, MIN(bytes), MAX(latency) FROM logs GROUP BY 1, 2 ORDER BY 1, 2",
  "group: a million pairs": "SELECT COUNT(*), MAX(n) FROM (SELECT user_id, day, COUNT(*) n FROM sales GROUP BY 1, 2)",
  "group: CASE buckets":
    "SELECT CASE WHEN bytes < 100 THEN 'tiny' WHEN bytes < 50000 THEN 'small' ELSE 'large' END b, COUNT(*) FROM logs GROUP BY 1 ORDER BY 1",
  "group: HAVING": "SELECT COUNT(*) FROM (SELECT ip FROM logs GROUP BY ip HAVING COUNT(*) > 1)",
  "group: ROLLUP":
    "SELECT browser, status, COUNT(*) n, SUM(bytes) FROM logs GROUP BY ROLLUP (browser, status) ORDER BY 1, 2",
  "group: CUBE": "SELECT COUNT(*), SUM(n) FROM (SELECT COUNT(*) n FROM logs GROUP BY CUBE (country, browser, status))",
  "distinct: sparse integers": "SELECT COUNT(DISTINCT user_id) FROM logs",
  "distinct: strings": "SELECT COUNT(DISTINCT ip) FROM logs",
  "distinct: per group":
    "SELECT country, COUNT(DISTINCT user_id), COUNT(DISTINCT agent) FROM logs GROUP BY 1 ORDER BY 1",
  "distinct: rows": "SELECT COUNT(*) FROM (SELECT DISTINCT country, browser, agent FROM logs)",
  "set: EXCEPT": "SELECT COUNT(*) FROM (SELECT user_id FROM sales EXCEPT DISTINCT SELECT user_id FROM logs)",
  "join: sparse keys": "SELECT plan, SUM(price) FROM sales JOIN users USING (user_id) GROUP BY 1 ORDER BY 1",
  "join: string keys":
    "SELECT category, SUM(weight * quantity) FROM sales JOIN products USING (sku) GROUP BY 1 ORDER BY 1",
  "join: left": "SELECT plan, COUNT(*), COUNT(name) FROM logs LEFT JOIN users USING (user_id) GROUP BY 1 ORDER BY 1",
  "join: full": "SELECT COUNT(*), COUNT(s.id), COUNT(u.name) FROM sales s FULL JOIN users u ON s.user_id = u.user_id",
  "join: anti": "SELECT COUNT(*) FROM users u WHERE NOT EXISTS (SELECT 1 FROM sales s WHERE s.user_id = u.user_id)",
  "join: semi": "SELECT COUNT(*) FROM logs WHERE user_id IN (SELECT user_id FROM users WHERE plan = 'business')",
  "join: star":
    "SELECT plan, category, SUM(price) FROM sales JOIN users USING (user_id) JOIN products USING (sku) WHERE joined >= DATE '2024-10-01' AND category LIKE 'a%' GROUP BY 1, 2 ORDER BY 1, 2",
  "join: a million by a million": "SELECT SUM(bytes * quantity) FROM logs l JOIN sales s ON l.id = s.id",
  "join: correlated average":
    "SELECT COUNT(*) FROM sales s WHERE price > 2 * (SELECT AVG(price) FROM sales t WHERE t.store = s.store)",
  "join: correlated inequality":
    "SELECT SUM((SELECT COUNT(*) FROM products q WHERE q.category = p.category AND q.weight < p.weight)) FROM products p",
  "join: ranges":
    "SELECT COUNT(*) FROM sales s JOIN (SELECT weight lo, weight + 1 hi FROM products ORDER BY sku LIMIT 200) b ON s.price >= b.lo AND s.price < b.hi",
  "filter: point lookup": "SELECT url, bytes FROM logs WHERE id = 765432",
  "filter: lookup by string": "SELECT COUNT(*), MAX(id) FROM logs WHERE ip = '10.20.30.40'",
  "filter: ranges": "SELECT COUNT(*), SUM(bytes) FROM logs WHERE ts >= '2024-03-01' AND status = 404 AND latency > 50",
  "filter: OR and IN":
    "SELECT COUNT(*) FROM logs WHERE country IN ('BB', 'KC', 'ZB') OR status >= 500 OR latency IS NULL",
  "string: LIKE": "SELECT COUNT(*) FROM logs WHERE url LIKE '%/fjord/%ref=pine'",
  "string: LOWER and UPPER": "SELECT COUNT(*), MAX(UPPER(url)) FROM logs WHERE LOWER(agent) LIKE '%agent/1%'",
  "string: building": "SELECT SUM(LENGTH(CONCAT(browser, '/', ip, '/', CAST(status AS STRING)))) FROM logs",
  "string: SUBSTR and REPLACE":
    "SELECT MIN(REPLACE(SUBSTR(url, 9, 20), '.example', '')), SUM(STRPOS(url, '?')) FROM logs",
  "string: SPLIT": [
    "SELECT SPLIT(ip, '.')[OFFSET(1)] p, COUNT(*) FROM logs GROUP BY 1 ORDER BY 1",
    "SELECT string_split(ip, '.')[2] p, COUNT(*) FROM logs GROUP BY 1 ORDER BY 1",
  ],
  "regexp: match": [
    "SELECT COUNT(*) FROM logs WHERE REGEXP_CONTAINS(url, r'/(oasis|haven)/[0-9]{2}\\?')",
    "SELECT COUNT(*) FROM logs WHERE regexp_matches(url, '/(oasis|haven)/[0-9]{2}\\?')",
  ],
  "regexp: extract": [
    "SELECT REGEXP_EXTRACT(url, r'^https://([a-z]+)') h, COUNT(*) FROM logs GROUP BY 1 ORDER BY 1",
    "SELECT regexp_extract(url, '^https://([a-z]+)', 1) h, COUNT(*) FROM logs GROUP BY 1 ORDER BY 1",
  ],
  "regexp: replace": [
    "SELECT SUM(LENGTH(REGEXP_REPLACE(url, r'[0-9]+', '#'))) FROM logs",
    "SELECT SUM(LENGTH(regexp_replace(url, '[0-9]+', '#', 'g'))) FROM logs",
  ],
  math: "SELECT SUM(SQRT(bytes)), SUM(LN(bytes + 1)), SUM(ROUND(latency, 1)), SUM(ABS(bytes - 500)), SUM(MOD(bytes, 7)) FROM logs",
  conditional:
    "SELECT SUM(IF(status = 200, bytes, 0)), AVG(COALESCE(latency, 0)), COUNT(NULLIF(status, 404)) FROM logs",
  conversion: [
    "SELECT SUM(CAST(CAST(bytes AS STRING) AS INT64)), MAX(CAST(ts AS DATE)), COUNT(SAFE_CAST(SUBSTR(ip, 4, 3) AS FLOAT64)) FROM logs",
    "SELECT SUM(CAST(CAST(bytes AS STRING) AS INT64)), MAX(CAST(ts AS DATE)), COUNT(TRY_CAST(SUBSTR(ip, 4, 3) AS DOUBLE)) FROM logs",
  ],
  "date: truncate": [
    "SELECT DATE_TRUNC(day, MONTH) m, SUM(price) FROM sales GROUP BY 1 ORDER BY 1",
    "SELECT date_trunc('month', day) m, SUM(price) FROM sales GROUP BY 1 ORDER BY 1",
  ],
  "date: extract":
    "SELECT EXTRACT(YEAR FROM ts) y, EXTRACT(HOUR FROM ts) h, COUNT(*) FROM logs GROUP BY 1, 2 ORDER BY 1, 2",
  "date: format": [
    "SELECT FORMAT_TIMESTAMP('%Y-%m %a', ts) f, COUNT(*) FROM logs GROUP BY 1 ORDER BY 1",
    "SELECT strftime(ts, '%Y-%m %a') f, COUNT(*) FROM logs GROUP BY 1 ORDER BY 1",
  ],
  "date: parse": [
    "SELECT MAX(PARSE_DATETIME('%Y %H', CONCAT(CAST(2000 + MOD(id, 25) AS STRING), ' 10'))) > '2024-01-01' FROM logs",
    "SELECT MAX(strptime(CONCAT(CAST(2000 + MOD(id, 25) AS STRING), ' 10'), '%Y %H')) > '2024-01-01' FROM logs",
  ],
  "date: time zone": ["SELECT DATE(ts, 'Europe/Paris') d, COUNT(*) FROM logs GROUP BY 1 ORDER BY 1", null],
  interval: [
    "SELECT SUM(EXTRACT(DAY FROM DATETIME(ts) + MAKE_INTERVAL(month => 1, hour => status))) FROM logs",
    "SELECT SUM(EXTRACT(DAY FROM ts + (to_months(1) + to_hours(status)))) FROM logs",
  ],
  range: [
    "SELECT COUNTIF(RANGE_OVERLAPS(RANGE(day, day + quantity), RANGE<DATE> '[2024-01-01, 2024-02-01)')) FROM sales",
    "SELECT count_if(day < DATE '2024-02-01' AND day + quantity::INT > DATE '2024-01-01') FROM sales",
  ],
  numeric: "SELECT store, SUM(amount * quantity), MIN(amount), AVG(amount) FROM sales GROUP BY 1 ORDER BY 1",
  json: [
    "SELECT JSON_VALUE(payload, '$.kind') k, SUM(CAST(JSON_VALUE(payload, '$.depth') AS INT64)) FROM logs GROUP BY 1 ORDER BY 1",
    null,
  ],
  hash: [
    "SELECT MAX(TO_HEX(MD5(url))), MAX(TO_HEX(SHA256(ip))) FROM logs",
    "SELECT MAX(md5(url)), MAX(sha256(ip)) FROM logs",
  ],
  bit: "SELECT SUM(BIT_COUNT(bytes)), BIT_XOR(bytes & 1023), SUM(bytes >> 3) FROM logs",
  net: [
    "SELECT NET.HOST(url) h, COUNT(*) FROM logs GROUP BY 1 ORDER BY 1",
    "SELECT split_part(url, '/', 3) h, COUNT(*) FROM logs GROUP BY 1 ORDER BY 1",
  ],
  statistics: "SELECT browser, STDDEV(latency), CORR(latency, bytes), VAR_POP(bytes) FROM logs GROUP BY 1 ORDER BY 1",
  "approximate: distinct":
    "SELECT APPROX_COUNT_DISTINCT(ip) > 500000, APPROX_COUNT_DISTINCT(user_id) > 90000 FROM logs",
  "approximate: quantiles": [
    "SELECT ROUND(APPROX_QUANTILES(bytes, 10)[OFFSET(5)], -4) FROM logs",
    "SELECT ROUND(approx_quantile(bytes, 0.5), -4) FROM logs",
  ],
  "sort: top 10": "SELECT id, url, latency FROM logs ORDER BY latency DESC LIMIT 10",
  "sort: top 100 by string": "SELECT id, ip FROM logs ORDER BY ip DESC, id LIMIT 100",
  "sort: deep OFFSET": "SELECT id, bytes FROM logs ORDER BY bytes, id LIMIT 10 OFFSET 900000",
  "sort: all by number": "SELECT id, latency FROM logs ORDER BY latency, id",
  "sort: all by string": "SELECT id FROM logs ORDER BY url, id",
  "window: latest row":
    "SELECT COUNT(*), SUM(bytes) FROM (SELECT bytes FROM logs QUALIFY ROW_NUMBER() OVER (PARTITION BY user_id ORDER BY ts DESC, id) = 1)",
  "window: rank":
    "SELECT SUM(r), MAX(d) FROM (SELECT RANK() OVER w r, DENSE_RANK() OVER w d FROM sales WINDOW w AS (PARTITION BY store ORDER BY price))",
  "window: moving average":
    "SELECT SUM(a) FROM (SELECT AVG(price) OVER (PARTITION BY store ORDER BY id ROWS 20 PRECEDING) a FROM sales)",
  "window: running sum": "SELECT MAX(s), AVG(s) FROM (SELECT SUM(bytes) OVER (ORDER BY ts) s FROM logs)",
  "window: share of group": "SELECT MAX(s) FROM (SELECT price / SUM(price) OVER (PARTITION BY sku) s FROM sales)",
  "window: navigation":
    "SELECT SUM(l), SUM(f) FROM (SELECT LAG(bytes) OVER w l, FIRST_VALUE(bytes) OVER w f FROM logs WINDOW w AS (PARTITION BY country ORDER BY id))",
  "array: aggregate":
    "SELECT MAX(ARRAY_LENGTH(a)) FROM (SELECT ARRAY_AGG(sku ORDER BY day) a FROM sales GROUP BY user_id)",
  "array: latest by LIMIT 1": [
    "SELECT SUM(b) FROM (SELECT ARRAY_AGG(bytes ORDER BY id DESC LIMIT 1)[OFFSET(0)] b FROM logs GROUP BY user_id)",
    "SELECT SUM(b) FROM (SELECT arg_max(bytes, id) b FROM logs GROUP BY user_id)",
  ],
  "array: STRING_AGG": "SELECT SUM(LENGTH(s)) FROM (SELECT STRING_AGG(sku, ',') s FROM sales GROUP BY store)",
  "array: functions": [
    "SELECT SUM(LENGTH(ARRAY_TO_STRING(ARRAY_REVERSE(ARRAY_CONCAT([browser, ip], [agent])), '-'))) FROM logs",
    "SELECT SUM(LENGTH(array_to_string(list_reverse(list_concat([browser, ip], [agent])), '-'))) FROM logs",
  ],
  "nested: UNNEST": [
    "SELECT i.store, SUM(i.price) FROM baskets, UNNEST(items) i GROUP BY 1 ORDER BY 1",
    "SELECT i.store, SUM(i.price) FROM (SELECT UNNEST(items) i FROM baskets) GROUP BY 1 ORDER BY 1",
  ],
  "nested: subquery": [
    "SELECT SUM((SELECT MAX(i.price) FROM UNNEST(items) i WHERE i.store < 700)) FROM baskets",
    "SELECT SUM(list_max([i.price FOR i IN items IF i.store < 700])) FROM baskets",
  ],
  "result: 200,000 rows": "SELECT id, ts, country, url, latency FROM logs WHERE id < 200000",
  "write: CREATE TABLE AS":
    "CREATE OR REPLACE TABLE copied AS SELECT id, user_id, sku, price * quantity AS total FROM sales",
  "write: UPDATE": "UPDATE copied SET total = total + 1 WHERE MOD(id, 10) = 0",
  "write: MERGE":
    "MERGE INTO copied t USING (SELECT id, price FROM sales WHERE store < 20) s ON t.id = s.id WHEN MATCHED THEN UPDATE SET total = s.price",
};

const pair = (entry) => (Array.isArray(entry) ? { sql: entry[0], duckdb: entry[1] } : { sql: entry });

export function broad() {
  const baskets = (item) => `CREATE TABLE baskets AS SELECT user_id, ARRAY_AGG(${item}) AS items FROM sales GROUP BY 1`;
  return {
    tables: eventTables(),
    setup: [pair([baskets("STRUCT(sku, store, price)"), baskets("{sku: sku, store: store, price: price}")])],
    queries: Object.entries(QUERIES).map(([name, entry]) => ({ name, ...pair(entry) })),
  };
}
