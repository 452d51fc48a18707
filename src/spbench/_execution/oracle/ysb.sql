CREATE VIEW keyed AS
SELECT place, time, ad::BIGINT % getvariable('campaigns')::BIGINT AS key FROM on_time WHERE action = '0';

CREATE VIEW panes AS SELECT pane, key, count(*) AS views FROM in_panes('keyed') GROUP BY ALL;

CREATE TABLE expected AS
SELECT window_start, window_end, key, sum(views) FROM in_windows('panes') GROUP BY ALL;
