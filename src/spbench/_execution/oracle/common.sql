-- The table `records` has the query's records as text, in the order of the stream. Each query's file
-- makes the table `expected`, with the columns of the query's results.

CREATE MACRO round_down(x, step) AS x - (x % step + step) % step;

-- A line of records has \n, \r and \\ in place of a line feed, a carriage return and a backslash.
CREATE MACRO unescaped(text) AS array_to_string(
  [replace(replace(part, '\n', chr(10)), '\r', chr(13)) FOR part IN string_split(text, '\\')], '\');

-- A record is late if its time is more than the lateness below the largest time before it.
CREATE VIEW on_time AS
SELECT * FROM (SELECT rowid AS place, * REPLACE (time::BIGINT AS time) FROM records)
QUALIFY time >= max(time) OVER (ORDER BY place ROWS UNBOUNDED PRECEDING) - getvariable('lateness');

-- A pane is a stretch of time, or of a key's values, that no window starts or ends within.
CREATE MACRO in_panes(keyed) AS TABLE
SELECT *, round_down(
  if(getvariable('by_count'), row_number() OVER (PARTITION BY key ORDER BY place) - 1, time),
  getvariable('pane')) AS pane
FROM query_table(keyed);

-- Each row is repeated for every window that holds its pane.
CREATE MACRO in_windows(panes) AS TABLE
SELECT *, window_start + getvariable('window') AS window_end
FROM (
  SELECT *, unnest(range(
    round_down(pane, getvariable('slide')), pane - getvariable('window'), -getvariable('slide')
  )) AS window_start
  FROM query_table(panes))
WHERE window_start >= 0 OR NOT getvariable('by_count');
