CREATE TABLE expected AS
SELECT round_down(time, 10000) AS start, start + 10000, id, name
FROM person
WHERE (id, start) IN (SELECT (seller, round_down(time, 10000)) FROM auction);
