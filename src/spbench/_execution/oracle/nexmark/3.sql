CREATE TABLE expected AS
SELECT greatest(person.time, auction.time) AS later, later + 1, name, city, state, auction.id
FROM auction JOIN person ON seller = person.id
WHERE category = 10 AND state IN ('OR', 'ID', 'CA');
