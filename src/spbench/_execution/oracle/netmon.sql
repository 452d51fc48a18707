CREATE MACRO dotted(address) AS
concat_ws('.', address // 16777216, address // 65536 % 256, address // 256 % 256, address % 256);

CREATE VIEW keyed AS
SELECT place, time, ["from"::BIGINT, "to"::BIGINT] AS key, round_trip_us::BIGINT AS us FROM on_time;

CREATE VIEW panes AS
SELECT pane, key, count(*) AS probes, sum(us) AS total FROM in_panes('keyed') GROUP BY ALL;

CREATE TABLE expected AS
SELECT window_start, window_end, dotted(key[1]), dotted(key[2]), sum(probes),
  sum(total)::DOUBLE / sum(probes)::DOUBLE
FROM in_windows('panes') GROUP BY window_start, window_end, key;
