-- How many states lie at each distance?
-- Variables:
--   none
-- Example:
--   .read queries/setup.sql
--   .read queries/histogram.sql

-- Where the rows are too many to count in a moment, the manifest has the same figures.
SELECT distance, states, _coverage() AS coverage
FROM query(if(
    len(_parts()) <= 12,
    $$ SELECT distance, count(*) AS states FROM states GROUP BY distance $$,
    $$
    SELECT (place - 1)::SMALLINT AS distance, _stored(place - 1) AS states
    FROM generate_series(1, _if_current(puzzle().max_distance + 1)) AS layers (place)
    $$
))
ORDER BY distance;
