CREATE TABLE expected AS SELECT time, time + 1, auction, bidder, price, extra FROM bid;
