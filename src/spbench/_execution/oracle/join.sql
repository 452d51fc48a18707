-- Each input has its own largest time, and all that follows an input's last record is late.
CREATE TABLE sides AS
SELECT * FROM (
  SELECT rowid AS place, time::BIGINT AS time, key::UBIGINT AS key, is_right = '1' AS is_right,
    is_last::INTEGER AS is_last
  FROM records)
WINDOW so_far AS (PARTITION BY is_right ORDER BY place ROWS UNBOUNDED PRECEDING)
QUALIFY time >= max(time) OVER so_far - getvariable('lateness') AND sum(is_last) OVER so_far = is_last;

CREATE TABLE expected AS
SELECT greatest(one.time, other.time) AS window_start, window_start + 1 AS window_end, one.key,
  one.time AS left_time, other.time AS right_time
FROM sides AS one JOIN sides AS other ON one.key = other.key
WHERE NOT one.is_right AND other.is_right
  AND abs(one.time - other.time) <= getvariable('within_ms')::BIGINT;
