-- How many optimal solutions does each state have?
-- Variables:
--   none
-- Example:
--   .read queries/setup.sql
--   .read queries/solution_counts.sql

-- A state has as many as its nearer neighbours have together, so the counts spread a layer at a
-- time. A solution may end at any goal. Cars that move a cell at a time outgrow a BIGINT.
WITH RECURSIVE steps AS MATERIALIZED (FROM _optimal_steps(true, 'solution_counts')),
counts AS (
    SELECT board, distance, solutions
    FROM states
    CROSS JOIN query(if(_has_blocks(), 'SELECT 1::HUGEINT', 'SELECT 1::BIGINT')) AS one (solutions)
    WHERE distance = 0
    UNION ALL
    SELECT steps.board, steps.distance, CASE
        WHEN sum(counts.solutions) < 1e35 THEN sum(counts.solutions)
        ELSE error('Bad value: solution_counts stops at 1e35 solutions, and a state has more')
    END
    FROM counts
    JOIN steps ON steps.nearer = counts.board
    GROUP BY steps.board, steps.distance
)
SELECT board, distance, solutions, unnest(_settings())
FROM counts
ORDER BY board;
