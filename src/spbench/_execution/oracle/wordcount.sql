CREATE VIEW keyed AS
SELECT place, time, lower(word) AS key
FROM (SELECT place, time, unnest(regexp_extract_all(unescaped(text), '[A-Za-z]+')) AS word FROM on_time);

CREATE VIEW panes AS SELECT pane, key, count(*) AS n FROM in_panes('keyed') GROUP BY ALL;

CREATE TABLE expected AS
SELECT window_start, window_end, key, sum(n) FROM in_windows('panes') GROUP BY ALL;
