CREATE TABLE expected AS
SELECT round_down(time, 10000) AS start, start + 10000, auction, bidder, price
FROM bid
QUALIFY price = max(price) OVER (PARTITION BY start);
