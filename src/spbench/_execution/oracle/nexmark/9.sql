CREATE TABLE expected AS
SELECT auction.time, expires + 1, id, bidder, price
FROM auction JOIN bid ON bid.auction = id AND bid.time BETWEEN auction.time AND expires
QUALIFY row_number() OVER (PARTITION BY id ORDER BY price DESC, bid.time, bidder) = 1;
