-- Seeded chance, for making data. Every lab's setup can call these.

-- A number from 0 up to 1.
CREATE TEMP FUNCTION chance(seed STRING, n INT64) AS (
  (FARM_FINGERPRINT(CONCAT(seed, CAST(n + {{seed}} * 1000003 AS STRING))) & 1048575) / 1048576
);

-- A whole number below `choices`. The larger `skew` is than 1, the more the first ones are favoured.
CREATE TEMP FUNCTION pick(seed STRING, n INT64, choices INT64, skew FLOAT64) AS (
  CAST(FLOOR(POW(chance(seed, n), skew) * choices) AS INT64)
);

CREATE TEMP FUNCTION one_of(names STRING, seed STRING, n INT64) AS (
  SPLIT(names)[OFFSET(pick(seed, n, ARRAY_LENGTH(SPLIT(names)), 1))]
);

-- The numbers from 0 up to a count that grows with the data size.
CREATE TEMP FUNCTION numbers(usual_count INT64) AS (GENERATE_ARRAY(0, CAST(usual_count * {{size}} AS INT64) - 1));
