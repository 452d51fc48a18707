CREATE VIEW keyed AS SELECT place, time, 0 AS key, url::UBIGINT AS url FROM on_time;

CREATE VIEW panes AS SELECT pane, url, count(*) AS visits FROM in_panes('keyed') GROUP BY ALL;

CREATE TABLE expected AS
SELECT window_start, window_end, sum(visits), count(DISTINCT url) FROM in_windows('panes') GROUP BY ALL;
