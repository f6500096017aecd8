-- Which boards lie farthest from the goal?
-- Variables:
--   none
-- Example:
--   .read queries/setup.sql
--   .read queries/hardest.sql

SELECT board, distance, unnest(_settings())
FROM _require(puzzle().complete, _beyond_depth('and the hardest boards lie farther')) AS whole
CROSS JOIN _states_in(
    list_filter(_parts(), lambda _part: _part['max_distance'] = puzzle().max_distance)
) AS deep_parts
WHERE distance = puzzle().max_distance
ORDER BY board;
