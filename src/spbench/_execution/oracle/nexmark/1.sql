CREATE TABLE expected AS SELECT time, time + 1, auction, bidder, price * 908 // 1000 FROM bid;
