CREATE VIEW keyed AS
SELECT place, time, unescaped(key) AS key, value::DECIMAL(38, 15) AS value FROM on_time;

CREATE VIEW panes AS
SELECT pane, key, count(*) AS n, sum(value) AS total, min(value) AS least, max(value) AS most
FROM in_panes('keyed') GROUP BY ALL;

CREATE TABLE expected AS
SELECT window_start, window_end, key, sum(n), sum(total), min(least), max(most)
FROM in_windows('panes') GROUP BY ALL;
