-- How many optimal solutions does each state have?
-- Variables:
--   none
-- Example:
--   .read queries/setup.sql
--   .read queries/solution_counts.sql

-- A state has as many as its nearer neighbours have together, so the counts spread a layer at a
-- time. Every optimal move is held in memory, which is why the size is limited.
WITH RECURSIVE steps AS MATERIALIZED (
    SELECT board, distance, _move(board, move) AS nearer
    FROM (
        SELECT board, distance, unnest(string_split(optimal_moves, ' ')) AS move
        FROM _require(
            _stored(NULL) <= 2000000,
            format('Bad value: solution_counts takes up to 2,000,000 states, not {:,}', _stored(NULL))
        ) AS small_enough
        CROSS JOIN states
        WHERE distance > 0
    )
),
counts AS (
    SELECT puzzle().goal AS board, 0::SMALLINT AS distance, 1::BIGINT AS solutions
    UNION ALL
    SELECT steps.board, steps.distance, sum(counts.solutions)::BIGINT
    FROM counts
    JOIN steps ON steps.nearer = counts.board
    GROUP BY steps.board, steps.distance
)
SELECT
    board, distance, solutions,
    puzzle().size AS size, puzzle().goal AS goal, puzzle().metric AS metric
FROM counts
ORDER BY board;
