CREATE VIEW marked AS
SELECT bidder, time, time - lag(time) OVER (PARTITION BY bidder ORDER BY time) > 10000 AS starts
FROM bid;

CREATE VIEW numbered AS
SELECT bidder, time, count(*) FILTER (starts) OVER (PARTITION BY bidder ORDER BY time) AS session
FROM marked;

CREATE TABLE expected AS
SELECT min(time), max(time) + 10000, bidder, count(*) FROM numbered GROUP BY bidder, session;
