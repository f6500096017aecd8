-- How many states have one optimal move, and how many have several?
-- Variables:
--   none
-- Example:
--   .read queries/setup.sql
--   .read queries/optimal_move_counts.sql

WITH move_sets AS (
    SELECT optimal_moves, count(*) AS states
    FROM states
    GROUP BY optimal_moves
)
SELECT
    len(regexp_extract_all(optimal_moves, '[^ ]+')) AS optimal_move_count,
    sum(states)::BIGINT AS states,
    _coverage() AS coverage
FROM move_sets
GROUP BY optimal_move_count
ORDER BY optimal_move_count;
