CREATE TABLE expected AS
SELECT start, start + 10000, auction, count(*) AS bids
FROM (SELECT auction, round_down(time, 2000) - 2000 * back AS start FROM bid, range(5) AS slides(back))
GROUP BY start, auction
QUALIFY bids = max(bids) OVER (PARTITION BY start);
