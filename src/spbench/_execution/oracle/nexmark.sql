CREATE TABLE events AS FROM on_time;

CREATE VIEW person AS
SELECT time, f1::BIGINT AS id, f2 AS name, f5 AS city, f6 AS state FROM events WHERE kind = 'P';

CREATE VIEW auction AS
SELECT time, f1::BIGINT AS id, f6::BIGINT AS expires, f7::BIGINT AS seller, f8::BIGINT AS category
FROM events WHERE kind = 'A';

CREATE VIEW bid AS
SELECT time, f1::BIGINT AS auction, f2::BIGINT AS bidder, f3::BIGINT AS price, f6 AS extra
FROM events WHERE kind = 'B';
