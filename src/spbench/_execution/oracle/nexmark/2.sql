CREATE TABLE expected AS SELECT time, time + 1, auction, price FROM bid WHERE auction % 123 = 0;
