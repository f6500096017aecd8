-- How many arrangements can reach the goal, and how many cannot?
-- Variables:
--   none
-- Example:
--   .read queries/setup.sql
--   .read queries/islands.sql

-- In the classic puzzle, swapping two tiles pairs each reachable board with an unreachable one, so
-- the counts are equal, and cover the whole puzzle even where the dataset does not. The type grows
-- with the puzzle. Any other dataset is complete, and its manifest counts the arrangements.
-- Blocks and cars get a row for each island, with its hardest board, or else its first.
WITH totals AS (
    FROM query('SELECT ' || CASE
        WHEN NOT _is_classic() THEN '_stored(NULL), _left_out()'
        WHEN _cells() <= 20 THEN '_factorial(_cells()) // 2 AS half, half'
        WHEN _cells() <= 33 THEN 'factorial(_cells()::INTEGER) // 2 AS half, half'
        ELSE '_island_size() AS half, half'
    END) AS counts (reachable, unreachable)
    CROSS JOIN (SELECT count(*) AS stored FROM states) AS dataset
    WHERE CASE
        WHEN stored = reachable OR NOT puzzle().complete THEN true
        ELSE error(
            'Damaged dataset: it holds ' || stored || ' of the ' || reachable || ' reachable states'
        )
    END
)
FROM query(if(NOT _has_blocks(), 'SELECT reachable, unreachable FROM totals', $$
    SELECT
        count(distance) AS reachable,
        count(*) - count(distance) AS unreachable,
        island,
        count(*) AS island_states,
        arg_min(board, (-distance, rank)) AS board,
        max(distance) AS distance,
        unnest(_settings())
    FROM (
        SELECT board, rank, island, distance FROM states
        UNION ALL
        SELECT board, rank, island, NULL FROM _unreachable()
    ) AS arrangements
    CROSS JOIN totals
    GROUP BY island
    ORDER BY max(distance) DESC NULLS LAST, island_states DESC, island
$$));
