-- How does the distance depend on the blank's cell?
-- Variables:
--   none
-- Example:
--   .read queries/setup.sql
--   .read queries/distance_by_blank.sql

-- Rows and columns count from 0 at the top left.
WITH cells AS (
    SELECT
        _blank(board) AS blank,
        count(*) AS states,
        min(distance) AS min_distance,
        sum(distance) / count(*) AS mean_distance,
        max(distance) AS max_distance
    FROM states
    GROUP BY blank
)
SELECT
    blank // _cols() AS blank_row,
    blank % _cols() AS blank_col,
    states,
    min_distance,
    mean_distance,
    max_distance,
    _coverage() AS coverage
FROM _require(_has_one_blank(), _needs_one_blank('distance_by_blank')) AS one_blank
CROSS JOIN cells
ORDER BY blank;
